// Stands in for libcuda.so.1 and libnvidia-ml.so.1. The device's memory is the host's, and a copy from it
// happens only when someone waits, so a caller that forgets to wait reads stale outputs.
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <vector>

#include <dlfcn.h>
#include <string>
#include "base/os/nvml.hpp"

namespace {

std::vector<std::function<void()>>& pending() {
  static std::vector<std::function<void()>> copies;
  return copies;
}

void*& current_context() {
  static thread_local void* context = nullptr;
  return context;
}

template <typename Value>
int give(Value* place, Value value) {
  *place = value;
  return 0;
}

int give_text(char* place, const char* text) {
  std::memcpy(place, text, std::strlen(text) + 1);
  return 0;
}

constexpr int invalid_context = 201;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }
int cuGetErrorString(int /*status*/, const char** text) { return give(text, "invalid device context"); }
int cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
int cuDeviceGetName(char* name, int /*length*/, int /*device*/) { return give_text(name, "Stand-in"); }
int cuDeviceGetUuid_v2(char* uuid, int /*device*/) { return std::memset(uuid, 0x11, 16) == nullptr ? 1 : 0; }
int cuDeviceGetAttribute(int* value, int key, int /*device*/) { return give(value, key == 75 ? 9 : 0); }
int cuDevicePrimaryCtxRetain(void** context, int /*device*/) { return give<void*>(context, &pending()); }
int cuCtxSetCurrent(void* context) { return give(&current_context(), context); }
int cuCtxGetCurrent(void** context) { return give(context, current_context()); }
int cuStreamCreate(void** stream, unsigned /*flags*/) { return give<void*>(stream, &pending()); }
int cuMemAlloc_v2(void** memory, size_t bytes) {
  return current_context() == nullptr ? invalid_context : give(memory, std::calloc(bytes, 1));
}
int cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) { return cuMemAlloc_v2(memory, bytes); }
int cuMemFree_v2(void* memory) {
  std::free(memory);
  return 0;
}
int cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void* /*stream*/) {
  std::memcpy(to, from, bytes);
  return 0;
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void* /*stream*/) {
  pending().emplace_back([=] { std::memcpy(to, from, bytes); });
  return 0;
}
int cuCtxSynchronize() {
  for (const auto& copy : pending()) copy();
  pending().clear();
  return current_context() == nullptr ? invalid_context : 0;
}
int cuStreamSynchronize(void* /*stream*/) { return cuCtxSynchronize(); }

int cuDriverGetVersion(int* version) { return give(version, 13000); }
/// cuda-bindings finds every function through this, by its name without a version.
int cuGetProcAddress_v2(const char* name, void** function, int /*version*/, unsigned long long /*flags*/,
                        void* /*status*/) {
  void* self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  void* newer = dlsym(self, (std::string(name) + "_v2").c_str());
  return give(function, newer != nullptr ? newer : dlsym(self, name));
}

int nvmlInit_v2() { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned /*length*/) {
  const char* version = std::getenv("STAND_IN_DRIVER");
  return give_text(text, version == nullptr ? "1.0" : version);
}
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 1U); }
int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** device) {
  return give<void*>(device, &pending());
}
int nvmlDeviceGetName(void* /*device*/, char* text, unsigned /*length*/) {
  return give_text(text, "Stand-in");
}
/// With STAND_IN_MIG, what CUDA sees is the second of seven places for instances on a card with another UUID.
int nvmlDeviceGetUUID(void* device, char* text, unsigned /*length*/) {
  if (std::getenv("STAND_IN_MIG") == nullptr)
    return give_text(text, "GPU-11111111-1111-1111-1111-111111111111");
  return give_text(text, device == &pending() ? "GPU-2" : "MIG-11111111-1111-1111-1111-111111111111");
}
int nvmlDeviceGetMaxMigDeviceCount(void* /*device*/, unsigned* count) {
  return give(count, std::getenv("STAND_IN_MIG") == nullptr ? 0U : 7U);
}
int nvmlDeviceGetMigDeviceHandleByIndex(void* /*device*/, unsigned index, void** instance) {
  return index == 1 ? give<void*>(instance, static_cast<void*>(&current_context())) : 1;
}
int nvmlDeviceGetComputeMode(void* /*device*/, int* mode) {
  return give(mode, std::getenv("STAND_IN_EXCLUSIVE") == nullptr ? 0 : nvml::exclusive_process);
}
int nvmlDeviceGetClockInfo(void* /*device*/, int /*kind*/, unsigned* clock) { return give(clock, 1200U); }
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  return give(reasons, 0x21ULL);
}
int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*list*/) {
  *count = std::getenv("STAND_IN_SHARED") == nullptr ? 0 : 2;
  return *count == 0 ? nvml::success : nvml::insufficient_size;
}

/// Each live process that is listed in the file STAND_IN_USERS takes 3 GB of 8.
int nvmlDeviceGetMemoryInfo(void* /*device*/, nvml::Memory* memory) {
  const char* path = std::getenv("STAND_IN_USERS");
  std::ifstream users(path == nullptr ? "" : path);
  unsigned long long used = 0;
  for (pid_t user = 0; users >> user;) used += kill(user, 0) == 0 ? 3'000'000'000 : 0;
  return give(memory, {8'000'000'000, used > 8'000'000'000 ? 0 : 8'000'000'000 - used, used});
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
