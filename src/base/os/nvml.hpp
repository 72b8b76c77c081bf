// bakeoff calls these few functions of NVIDIA's management library, which comes with the driver and without
// headers. tests/bindings/nvml.cpp checks each signature and constant against the official one.
#pragma once

#include <array>
#include <utility>

struct nvmlDevice_st;

namespace nvml {

using Device = nvmlDevice_st*;
struct Memory {
  unsigned long long total, free, used;
};
struct Process;

inline constexpr int success = 0, insufficient_size = 7;
inline constexpr int multiprocessor_clock = 1, gpu_sensor = 0, exclusive_process = 3;
inline constexpr std::array<std::pair<unsigned long long, const char*>, 5> throttles{
    {{0x4, "power cap"}, {0x8, "hardware slowdown"}, {0x20, "heat"}, {0x40, "heat"}, {0x80, "power brake"}}};

// Official name, our name, type. C enums travel as int.
// clang-format off
#define BAKEOFF_NVML_FUNCTIONS(X) \
  X(nvmlInit_v2, init, int()) \
  X(nvmlSystemGetDriverVersion, driver, int(char*, unsigned)) \
  X(nvmlDeviceGetCount_v2, count, int(unsigned*)) \
  X(nvmlDeviceGetHandleByIndex_v2, device, int(unsigned, nvml::Device*)) \
  X(nvmlDeviceGetName, name, int(nvml::Device, char*, unsigned)) \
  X(nvmlDeviceGetUUID, uuid, int(nvml::Device, char*, unsigned)) \
  X(nvmlDeviceGetClockInfo, clock, int(nvml::Device, int, unsigned*)) \
  X(nvmlDeviceGetMaxClockInfo, max_clock, int(nvml::Device, int, unsigned*)) \
  X(nvmlDeviceGetTemperature, temperature, int(nvml::Device, int, unsigned*)) \
  X(nvmlDeviceGetMemoryInfo, memory, int(nvml::Device, nvml::Memory*)) \
  X(nvmlDeviceGetComputeRunningProcesses_v3, processes, int(nvml::Device, unsigned*, nvml::Process*)) \
  X(nvmlDeviceGetComputeMode, compute_mode, int(nvml::Device, int*)) \
  X(nvmlDeviceGetMaxMigDeviceCount, most_slices, int(nvml::Device, unsigned*)) \
  X(nvmlDeviceGetMigDeviceHandleByIndex, slice, int(nvml::Device, unsigned, nvml::Device*)) \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, throttle_reasons, int(nvml::Device, unsigned long long*))
// clang-format on

}  // namespace nvml
