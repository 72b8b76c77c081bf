// gguf_tool.py calls these functions to read and to quantise one GGUF file.
#include <llama.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace {

// The step's process opens one model, and ends soon after.
llama_model*& opened() {
  static llama_model* model = nullptr;
  return model;
}

const llama_vocab* vocabulary() { return llama_model_get_vocab(opened()); }

}  // namespace

extern "C" {

/// Returns null, or why the file cannot be used.
const char* gguf_tool_open(const char* file) {
  static std::string first_error;
  llama_log_set(
      [](ggml_log_level level, const char* text, void* /*unused*/) {
        std::fputs(text, stderr);
        if (level == GGML_LOG_LEVEL_ERROR && first_error.empty()) first_error = text;
      },
      nullptr);
  llama_backend_init();
  llama_model_params settings = llama_model_default_params();
  settings.use_extra_bufts = false;  // Repacking would read every weight.
  opened() = llama_model_load_from_file(file, settings);
  if (opened() == nullptr) return first_error.insert(0, "llama.cpp cannot read it: ").c_str();
  std::string key(64, '\0'), value(8, '\0');
  llama_model_meta_val_str(opened(), "general.architecture", key.data(), key.size());
  key = key.substr(0, key.find('\0')) + ".attention.causal";
  llama_model_meta_val_str(opened(), key.c_str(), value.data(), value.size());
  const bool is_causal = llama_model_has_decoder(opened()) && !llama_model_has_encoder(opened()) &&
                         !llama_model_is_diffusion(opened()) && !value.starts_with("false");
  return is_causal ? nullptr : "it is not a causal language model";
}

const char* gguf_tool_weights() { return llama_ftype_name(llama_model_ftype(opened())); }

int gguf_tool_context() { return llama_model_n_ctx_train(opened()); }

int gguf_tool_encode(const char* text, int bytes, llama_token* tokens, int room, bool adds_special) {
  return llama_tokenize(vocabulary(), text, bytes, tokens, room, adds_special, false);
}

int gguf_tool_decode(const llama_token* tokens, int count, char* text, int room) {
  const auto is_unknown = [](llama_token token) { return token >= llama_vocab_n_tokens(vocabulary()); };
  const auto known = static_cast<int>(std::find_if(tokens, tokens + count, is_unknown) - tokens);
  return llama_detokenize(vocabulary(), tokens, known, text, room, false, true);
}

unsigned gguf_tool_quantize(const char* from, const char* to, int type) {
  llama_model_quantize_params settings = llama_model_quantize_default_params();
  settings.ftype = static_cast<llama_ftype>(type);
  return llama_model_quantize(from, to, &settings);
}
}
