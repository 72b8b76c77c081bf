// A plain C++ loop around a runtime, with none of bakeoff's worker or adapters. Prints the median call in
// seconds.
//
//   bare_loop onnxruntime|openvino LIBRARY MODEL THREADS SECONDS DIMENSION...
//
// The model has one float input "x" and one output "y".
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "bakeoff/adapter.hpp"
#include "onnxruntime/binding.hpp"
#include "openvino/binding.hpp"

namespace {

struct Job {
  void* library;
  const char* model;
  std::string threads;
  double seconds;
  std::vector<int64_t> shape;
  std::vector<float> input;
};

void require(bool succeeded) {
  if (succeeded) return;
  std::fputs("the runtime reported an error\n", stderr);
  std::exit(1);
}

double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The clock is read around blocks of at least 100 µs, so that its own cost does not count.
template <typename Call>
double median_call_s(double seconds, Call call) {
  int calls = 0;
  for (const double start = now_s(); now_s() - start < 0.2; ++calls) call();
  const int block = 1 + calls / 2000;
  std::vector<double> times_s;
  for (const double start = now_s(); now_s() - start < seconds;) {
    const double before = now_s();
    for (int i = 0; i < block; ++i) call();
    times_s.push_back((now_s() - before) / block);
  }
  std::ranges::sort(times_s);
  return times_s[times_s.size() / 2];
}

double time_onnxruntime(Job& job) {
  const ort::ApiBase* (*base)() = nullptr;
  bakeoff::adapter::bind(job.library, "OrtGetApiBase", base);
  const ort::Api api(base()->get_api(ort::api_version));
  OrtEnv* env = nullptr;
  OrtSessionOptions* options = nullptr;
  OrtSession* session = nullptr;
  OrtMemoryInfo* memory = nullptr;
  OrtValue* input = nullptr;
  require(!api.create_env(ort::log_errors_only, "bare", &env) && !api.create_options(&options) &&
          !api.set_threads(options, std::stoi(job.threads)) &&
          !api.create_session(env, job.model, options, &session) &&
          !api.cpu_memory(ort::arena_allocator, ort::default_memory, &memory) &&
          !api.wrap_tensor(memory, job.input.data(), job.input.size() * sizeof(float), job.shape.data(),
                           job.shape.size(), BAKEOFF_FLOAT32, &input));
  const char* x = "x";
  const char* y = "y";
  return median_call_s(job.seconds, [&] {
    OrtValue* output = nullptr;
    require(!api.run(session, nullptr, &x, &input, 1, &y, 1, &output));
    api.release_value(output);
  });
}

double time_openvino(Job& job) {
  const ov::Api api(job.library);
  ov_core* core = nullptr;
  ov_model* model = nullptr;
  ov_compiled_model* compiled = nullptr;
  ov_infer_request* request = nullptr;
  ov_tensor* input = nullptr;
  require(!api.core_create(&core) && !api.core_read_model(core, job.model, nullptr, &model) &&
          !api.core_compile_model(core, model, "CPU", 6, &compiled, "PERFORMANCE_HINT", "LATENCY",
                                  "INFERENCE_PRECISION_HINT", "f32", "INFERENCE_NUM_THREADS",
                                  job.threads.c_str()) &&
          !api.compiled_model_create_infer_request(compiled, &request) &&
          !api.tensor_create_from_host_ptr(ov::f32, {std::ssize(job.shape), job.shape.data()},
                                           job.input.data(), &input) &&
          !api.infer_request_set_tensor(request, "x", input));
  return median_call_s(job.seconds, [&] { require(!api.infer_request_infer(request)); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 7) return 2;
  Job job{dlopen(argv[2], RTLD_NOW), argv[3], argv[4], std::stod(argv[5])};
  size_t count = 1;
  for (int i = 6; i < argc; ++i) count *= static_cast<size_t>(job.shape.emplace_back(std::stoll(argv[i])));
  for (size_t i = 0; i < count; ++i) job.input.push_back(static_cast<float>(i * 37 % 101) / 101);
  std::printf("%.9e\n", std::string(argv[1]) == "openvino" ? time_openvino(job) : time_onnxruntime(job));
  std::fflush(stdout);
  std::_Exit(0);  // The runtimes' threads are still running.
}
