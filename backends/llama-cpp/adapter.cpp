// llama.cpp on the CPU, with its default settings.
#include <llama.h>

#include <algorithm>
#include <memory>
#include <span>

#include "bakeoff/adapter.hpp"

namespace {

using namespace bakeoff::adapter;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

class LlamaCpp {
 public:
  explicit LlamaCpp(const Load& load) {
    llama_backend_init();
    model_.reset(llama_model_load_from_file(load.artifact.c_str(), llama_model_default_params()));
    if (!model_) throw std::runtime_error("llama.cpp cannot load the file; the log says why");
    settings_.n_ctx = static_cast<uint32_t>(std::stoul(load.options.at("context-tokens")));
    settings_.n_threads = settings_.n_threads_batch = load.threads;
    context_.reset(llama_init_from_model(model_.get(), settings_));
    if (!context_) throw std::runtime_error("llama.cpp cannot make a context; the log says why");
    batch_.reset(llama_batch_ext_init(context_.get()));
  }

  Settings describe() const {
    const llama_ftype type = llama_model_ftype(model_.get());
    const std::map<llama_ftype, std::string> floats{
        {LLAMA_FTYPE_ALL_F32, "fp32"}, {LLAMA_FTYPE_MOSTLY_F16, "fp16"}, {LLAMA_FTYPE_MOSTLY_BF16, "bf16"}};
    const double bits = 8 * static_cast<double>(llama_model_size(model_.get())) /
                        static_cast<double>(llama_model_n_params(model_.get()));
    const std::string cache = ggml_type_name(settings_.type_k);
    // It rounds activations to the weights' own float, or to 8 bits for any integer type.
    Settings facts{{"device", "cpu"},
                   {"threads", std::to_string(llama_n_threads(context_.get()))},
                   {"bits-per-weight", std::to_string(bits)},
                   {"cache", cache == "f16" ? "fp16" : cache},
                   {"activations", floats.contains(type) ? floats.at(type) : "int8"},
                   {"version", llama_version()},
                   {"build", llama_print_system_info()}};
    if (type == LLAMA_FTYPE_ALL_F32) {
      facts["precision"] = "fp32";
    } else {
      facts["computed"] = std::string("stores its weights as ") + llama_ftype_name(type);
    }
    return facts;
  }

  void reset() {
    llama_memory_clear(llama_get_memory(context_.get()), false);
    position_ = 0;
  }

  void set_inputs(const Views& inputs) {
    tokens_ = {static_cast<const int64_t*>(inputs.at(0).data), inputs[0].elements()};
  }

  void run() {
    for (auto rest = tokens_; !rest.empty();) {
      const auto own = rest.first(std::min<size_t>(rest.size(), llama_n_batch(context_.get())));
      rest = rest.subspan(own.size());
      llama_batch_ext_clear(batch_.get());
      int32_t index = 0;
      for (const int64_t token : own) {
        index = llama_batch_ext_add_token(batch_.get(), 0, static_cast<llama_token>(token));
        if (index < 0) throw std::runtime_error("its vocabulary has no token " + std::to_string(token));
        const llama_pos position[] = {position_, position_, position_, 0};
        llama_batch_ext_set_pos(batch_.get(), index, position);
        ++position_;
      }
      llama_batch_ext_set_output_logits(batch_.get(), index, rest.empty());
      if (const int status = llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get());
          status != 0)
        throw std::runtime_error("llama_process returned " + std::to_string(status));
    }
    logits_ = llama_get_logits_ith(context_.get(), -1);  // It waits for the work to end.
    if (logits_ == nullptr) throw std::runtime_error("llama.cpp gave no logits");
  }

  Views outputs() const {
    return {{"", BAKEOFF_FLOAT32, {llama_vocab_n_tokens(llama_model_get_vocab(model_.get()))}, logits_}};
  }

 private:
  llama_context_params settings_ = llama_context_default_params();
  Owned<llama_model> model_{nullptr, llama_model_free};
  Owned<llama_context> context_{nullptr, llama_free};
  Owned<llama_batch_ext> batch_{nullptr, llama_batch_ext_free};
  std::span<const int64_t> tokens_;
  llama_pos position_ = 0;
  float* logits_ = nullptr;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(LlamaCpp)
