// OpenVINO on the CPU: a synchronous request for each caller, compiled for the workload's shapes.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <set>

#include "binding.hpp"

namespace {

using namespace bakeoff::adapter;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// Messages start with a trail of source lines that says nothing to a user, and long ones end in a summary.
std::string gist_of(std::string message) {
  if (const size_t summary = message.rfind("Summary:"); summary != std::string::npos)
    return message.substr(summary + 8);
  for (const char* trail : {"Exception from ", "Check 'false' failed at "}) {
    for (size_t at = 0, end = 0; (at = message.find(trail)) != std::string::npos &&
                                 (end = message.find('\n', at)) != std::string::npos;)
      message.erase(at, end + 1 - at);
  }
  return message;
}

class OpenVino {
 public:
  explicit OpenVino(const Load& load) : api_(load.runtime), output_names_(load.outputs) {
    ov::Version version{};
    check(api_.get_openvino_version(&version));
    version_ = version.build;
    api_.version_free(&version);
    if (std::strtol(version_.c_str(), nullptr, 10) < ov::oldest_year)
      throw Unavailable("OpenVINO " + version_ + " is too old; 2025 or later is needed");

    core_ = make(api_.core_free, api_.core_create);
    const auto model =
        make(api_.model_free, api_.core_read_model, core_.get(), load.artifact.c_str(), nullptr);
    check(api_.model_outputs_size(model.get(), &output_count_));
    if (!output_names_.empty()) output_count_ = output_names_.size();
    pin_shapes(model.get(), load.inputs);

    // Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
    const char* hint = load.precision == "fp16" ? "f16" : load.precision == "bf16" ? "bf16" : "f32";
    for (const auto& [key, value] : load.options) {
      if (std::isupper(key[0]) != 0 && !value.empty())
        check(api_.core_set_property(core_.get(), "CPU", key.c_str(), value.c_str()));
    }
    ov_compiled_model* compiled = nullptr;
    check(api_.core_compile_model(core_.get(), model.get(), "CPU", 8, &compiled, "PERFORMANCE_HINT",
                                  load.concurrency == 1 ? "LATENCY" : "THROUGHPUT",
                                  "INFERENCE_PRECISION_HINT", hint, "INFERENCE_NUM_THREADS",
                                  std::to_string(load.threads).c_str(), "NUM_STREAMS",
                                  std::to_string(std::min(load.concurrency, load.threads)).c_str()));
    compiled_ = {compiled, api_.compiled_model_free};
    request_ = make(api_.infer_request_free, api_.compiled_model_create_infer_request, compiled);
  }

  OpenVino(Share /*tag*/, const OpenVino& first)
      : api_(first.api_),
        version_(first.version_),
        output_names_(first.output_names_),
        output_count_(first.output_count_),
        used_inputs_(first.used_inputs_),
        compiled_(first.compiled_),
        request_(make(api_.infer_request_free, api_.compiled_model_create_infer_request, compiled_.get())) {}

  Settings describe() const {
    const std::string device = property("EXECUTION_DEVICES");
    const std::string precision = property("INFERENCE_PRECISION_HINT");
    return {{"device", device == "CPU" ? "cpu" : device},
            {"precision", precision == "f32"   ? "fp32"
                          : precision == "f16" ? "fp16"
                                               : precision},
            {"threads", property("INFERENCE_NUM_THREADS")},
            {"streams", property("NUM_STREAMS")},
            {"version", version_}};
  }

  void set_inputs(const Views& inputs) {
    for (View input : inputs) {
      if (!used_inputs_.contains(input.name)) continue;
      if (!input.structure.empty()) throw Unsupported("OpenVINO takes no sequences");
      const ov::Shape shape{static_cast<int64_t>(input.shape.size()), input.shape.data()};
      const auto tensor = make(api_.tensor_free, api_.tensor_create_from_host_ptr,
                               types_.to_runtime(input.dtype), shape, input.data);
      check(api_.infer_request_set_tensor(request_.get(), input.name.c_str(), tensor.get()));
    }
  }

  void run() { check(api_.infer_request_infer(request_.get())); }

  Views outputs() {
    Views views(output_count_);
    outputs_.clear();
    for (size_t index = 0; index < output_count_; ++index) {
      outputs_.push_back(
          output_names_.empty()
              ? make(api_.tensor_free, api_.infer_request_get_output_tensor_by_index, request_.get(), index)
              : make(api_.tensor_free, api_.infer_request_get_tensor, request_.get(),
                     output_names_[index].c_str()));
      const ov_tensor* tensor = outputs_.back().get();
      int type = 0;
      ov::Shape shape{};
      check(api_.tensor_get_element_type(tensor, &type));
      // The C API refuses to make a shape of rank 0.
      if (const int status = api_.tensor_get_shape(tensor, &shape); status != ov::invalid_parameter)
        check(status);
      views[index] = {"", types_.from_runtime(type), {shape.dims, shape.dims + shape.rank}};
      api_.shape_free(&shape);
      check(api_.tensor_data(tensor, &views[index].data));
    }
    return views;
  }

 private:
  void check(int status) const {
    if (status == 0) return;
    const Owned<const char> text(api_.get_last_err_msg(), api_.free);
    const std::string message =
        text ? gist_of(text.get()) : "OpenVINO returned status " + std::to_string(status);
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    if (status == ov::not_implemented || says("No conversion rule found") ||
        says("Unsupported value_info type"))
      throw Unsupported(message);
    throw std::runtime_error(message);
  }

  template <typename Object, typename Create, typename... Arguments>
  Owned<Object> make(void (*release)(Object*), Create create, Arguments... arguments) const {
    Object* object = nullptr;
    check(create(arguments..., &object));
    return {object, release};
  }

  std::string property(const char* key) const {
    char* value = nullptr;
    check(api_.compiled_model_get_property(compiled_.get(), key, &value));
    return Owned<const char>(value, api_.free).get();
  }

  /// Fixed shapes are how OpenVINO's documentation says to deploy when the sizes are known. It takes -1 for
  /// any.
  void pin_shapes(ov_model* model, const Views& inputs) {
    std::vector<const char*> names;
    std::vector<std::vector<ov::Dimension>> dimensions(inputs.size());
    std::vector<ov::PartialShape> shapes;
    for (const View& input : inputs) {
      // An exporter may have dropped an input that the model does not use.
      ov_output_const_port* port = nullptr;
      if (api_.model_const_input_by_name(model, input.name.c_str(), &port) != 0) continue;
      api_.output_const_port_free(port);
      used_inputs_.insert(input.name);
      if (input.shape.empty()) continue;
      auto& own = dimensions[names.size()];
      for (const int64_t size : input.shape) own.push_back({size, size});
      const auto rank = static_cast<int64_t>(own.size());
      names.push_back(input.name.c_str());
      shapes.push_back({{rank, rank}, own.data()});
    }
    if (api_.model_is_dynamic(model) && !names.empty())
      check(api_.model_reshape(model, names.data(), shapes.data(), names.size()));
  }

  const ov::Api api_;
  const TypeTable<int> types_{{{BAKEOFF_BOOL, ov::boolean},
                               {BAKEOFF_BFLOAT16, ov::bf16},
                               {BAKEOFF_FLOAT16, ov::f16},
                               {BAKEOFF_FLOAT32, ov::f32},
                               {BAKEOFF_FLOAT64, ov::f64},
                               {BAKEOFF_INT8, ov::i8},
                               {BAKEOFF_INT16, ov::i16},
                               {BAKEOFF_INT32, ov::i32},
                               {BAKEOFF_INT64, ov::i64},
                               {BAKEOFF_UINT8, ov::u8},
                               {BAKEOFF_UINT16, ov::u16},
                               {BAKEOFF_UINT32, ov::u32},
                               {BAKEOFF_UINT64, ov::u64}}};
  std::string version_;
  std::vector<std::string> output_names_;
  size_t output_count_ = 0;
  std::set<std::string> used_inputs_;
  Owned<ov_core> core_{nullptr, nullptr};
  std::shared_ptr<ov_compiled_model> compiled_;
  Owned<ov_infer_request> request_{nullptr, nullptr};
  std::vector<Owned<ov_tensor>> outputs_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(OpenVino)
