// ONNX Runtime on the CPU.
#include <algorithm>
#include <filesystem>

#include "values.hpp"

namespace {

using namespace bakeoff::adapter;
using ort::Owned;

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
    api_.check(api_.disable_telemetry(env_.get()));
    const std::map<std::string, int> levels{{"none", ort::optimize_none},
                                            {"basic", ort::optimize_basic},
                                            {"extended", ort::optimize_extended},
                                            {"all", ort::optimize_all}};
    const auto options = api_.make(api_.release_options, api_.create_options);
    api_.check(api_.set_optimization(options.get(), levels.at(load.options.at("optimize"))));
    // Each caller's thread works too.
    api_.check(api_.set_threads(options.get(), std::max(1, load.threads - load.concurrency + 1)));
    for (const auto& [key, value] : load.options) {
      if (key.starts_with("session.") && !value.empty())
        api_.check(api_.configure(options.get(), key.c_str(), value.c_str()));
    }

    // The API cannot report the pool's size, but its threads can be counted.
    const auto threads_before = threads_in_process();
    session_ = api_.make(api_.release_session, api_.create_session, env_.get(), load.artifact.c_str(),
                         options.get());
    if (threads_before > 0) threads_ = threads_in_process() - threads_before + load.concurrency;

    input_names_ = names(api_.input_count, api_.input_name);
    output_names_ = load.outputs.empty() ? names(api_.output_count, api_.output_name) : load.outputs;
    point_at_outputs();
  }

  /// A session may be run from several threads.
  OnnxRuntime(Share /*tag*/, const OnnxRuntime& first)
      : base_(first.base_),
        api_(first.api_),
        session_(first.session_),
        threads_(first.threads_),
        input_names_(first.input_names_),
        output_names_(first.output_names_) {
    point_at_outputs();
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
      input_values_.push_back(inputs_.emplace_back(values_.wrap(*input)).get());
      input_pointers_.push_back(name.c_str());
    }
  }

  void run() {
    release_outputs();
    api_.check(api_.run(session_.get(), nullptr, input_pointers_.data(), input_values_.data(),
                        input_values_.size(), output_pointers_.data(), outputs_.size(), outputs_.data()));
  }

  Views outputs() {
    fetched_.clear();
    Views views;
    for (OrtValue* value : outputs_) {
      if (value == nullptr) throw Unsupported("an optional output has no value");
      views.push_back(fetched_.emplace_back(values_.fetch(value)).view);
    }
    return views;
  }

 private:
  std::vector<std::string> names(decltype(ort::Api::input_count) get_count,
                                 decltype(ort::Api::input_name) get_name) const {
    auto* allocator = api_.get<OrtAllocator*>(api_.allocator);
    std::vector<std::string> result(api_.get<size_t>(get_count, session_.get()));
    for (size_t index = 0; index < result.size(); ++index) {
      char* name = api_.get<char*>(get_name, session_.get(), index, allocator);
      result[index] = name;
      api_.check(api_.free(allocator, name));
    }
    return result;
  }

  void point_at_outputs() {
    for (const auto& name : output_names_) output_pointers_.push_back(name.c_str());
    outputs_.resize(output_names_.size());
  }

  void release_outputs() {
    for (OrtValue*& value : outputs_) {
      api_.release_value(value);
      value = nullptr;
    }
  }

  const ort::ApiBase& base_;
  const ort::Calls api_;
  const Owned<OrtEnv> env_ = api_.make(api_.release_env, api_.create_env, ort::log_errors_only, "bakeoff");
  const ort::Values values_{api_};
  std::shared_ptr<OrtSession> session_;
  std::ptrdiff_t threads_ = 0;
  std::vector<std::string> input_names_, output_names_;
  std::vector<const char*> input_pointers_, output_pointers_;
  std::vector<Owned<OrtValue>> inputs_;
  std::vector<const OrtValue*> input_values_;
  std::vector<OrtValue*> outputs_;
  std::vector<ort::Fetched> fetched_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(OnnxRuntime)
