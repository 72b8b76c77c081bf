// ONNX Runtime on the CPU.
#include "bakeoff/adapter.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "binding.hpp"

namespace {

using namespace bakeoff::adapter;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

const ort::ApiBase& api_base(void* runtime) {
  const ort::ApiBase* (*get)() = nullptr;
  bind(runtime, "OrtGetApiBase", get);
  if (get()->get_api(ort::api_version) == nullptr) {
    throw Unavailable(std::string("ONNX Runtime ") + get()->get_version() +
                      " is too old; 1.16 or later is needed");
  }
  return *get();
}

/// 0 if they cannot be counted.
std::ptrdiff_t threads_in_process() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", ignored), {});
}

class OnnxRuntime {
 public:
  explicit OnnxRuntime(const Load& load)
      : base_(api_base(load.runtime)), api_(base_.get_api(ort::api_version)) {
    env_ = make(api_.release_env, api_.create_env, ort::log_errors_only, "bakeoff");
    check(api_.disable_telemetry(env_.get()));
    memory_ = make(api_.release_memory, api_.cpu_memory, ort::arena_allocator, ort::default_memory);

    const std::map<std::string, int> levels{{"none", ort::optimize_none},
                                            {"basic", ort::optimize_basic},
                                            {"extended", ort::optimize_extended},
                                            {"all", ort::optimize_all}};
    const auto options = make(api_.release_options, api_.create_options);
    check(api_.set_optimization(options.get(), levels.at(load.options.at("optimize"))));
    check(api_.set_threads(options.get(), load.threads));

    // The API cannot report the pool's size, but its threads can be counted. The caller's thread works too.
    const auto threads_before = threads_in_process();
    session_ =
        make(api_.release_session, api_.create_session, env_.get(), load.artifact.c_str(), options.get());
    if (threads_before > 0) threads_ = threads_in_process() - threads_before + 1;

    input_names_ = names(api_.input_count, api_.input_name);
    output_names_ = load.outputs.empty() ? names(api_.output_count, api_.output_name) : load.outputs;
    for (const auto& name : output_names_) output_pointers_.push_back(name.c_str());
    outputs_.resize(output_names_.size());
  }

  ~OnnxRuntime() { release_outputs(); }

  /// The CPU provider never computes in less than the graph's own types unless it is told to.
  Settings describe() const {
    Settings facts{{"device", "cpu"}, {"precision", "fp32"}, {"version", base_.get_version()}};
    if (threads_ > 0) facts["threads"] = std::to_string(threads_);
    return facts;
  }

  void set_inputs(const Views& inputs) {
    inputs_.clear();
    input_values_.clear();
    input_pointers_.clear();
    // An exporter may have dropped an input that the model does not use.
    for (const auto& name : input_names_) {
      const auto input = std::ranges::find(inputs, name, &View::name);
      if (input == inputs.end())
        throw std::runtime_error("the graph has an input \"" + name + "\" that the source does not");
      inputs_.push_back(make(api_.release_value, api_.wrap_tensor, memory_.get(), input->data, input->bytes(),
                             input->shape.data(), input->shape.size(), input->dtype));
      input_values_.push_back(inputs_.back().get());
      input_pointers_.push_back(name.c_str());
    }
  }

  void run() {
    release_outputs();
    check(api_.run(session_.get(), nullptr, input_pointers_.data(), input_values_.data(),
                   input_values_.size(), output_pointers_.data(), outputs_.size(), outputs_.data()));
  }

  Views outputs() const {
    Views views;
    for (OrtValue* value : outputs_) {
      View& view = views.emplace_back();
      const auto info = make(api_.release_info, api_.tensor_info, value);
      size_t rank = 0;
      check(api_.element_type(info.get(), &view.dtype));
      check(api_.rank(info.get(), &rank));
      view.shape.resize(rank);
      check(api_.dimensions(info.get(), view.shape.data(), rank));
      check(api_.tensor_data(value, &view.data));
    }
    return views;
  }

 private:
  void check(OrtStatus* result) const {
    if (result == nullptr) return;
    const Owned<OrtStatus> status(result, api_.release_status);
    if (api_.error_code(result) == ort::not_implemented) throw Unsupported(api_.error_message(result));
    throw std::runtime_error(api_.error_message(result));
  }

  template <typename Object, typename Create, typename... Arguments>
  Owned<Object> make(void (*release)(Object*), Create create, Arguments... arguments) const {
    Object* object = nullptr;
    check(create(arguments..., &object));
    return {object, release};
  }

  std::vector<std::string> names(decltype(ort::Api::input_count) get_count,
                                 decltype(ort::Api::input_name) get_name) const {
    OrtAllocator* allocator = nullptr;
    size_t count = 0;
    check(api_.allocator(&allocator));
    check(get_count(session_.get(), &count));
    std::vector<std::string> result;
    for (size_t index = 0; index < count; ++index) {
      char* name = nullptr;
      check(get_name(session_.get(), index, allocator, &name));
      result.emplace_back(name);
      check(api_.free(allocator, name));
    }
    return result;
  }

  void release_outputs() {
    for (OrtValue*& value : outputs_) {
      api_.release_value(value);
      value = nullptr;
    }
  }

  const ort::ApiBase& base_;
  const ort::Api api_;
  Owned<OrtEnv> env_{nullptr, nullptr};
  Owned<OrtMemoryInfo> memory_{nullptr, nullptr};
  Owned<OrtSession> session_{nullptr, nullptr};
  std::ptrdiff_t threads_ = 0;
  std::vector<std::string> input_names_, output_names_;
  std::vector<const char*> input_pointers_, output_pointers_;
  std::vector<Owned<OrtValue>> inputs_;
  std::vector<const OrtValue*> input_values_;
  std::vector<OrtValue*> outputs_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(OnnxRuntime)
