#include "base/os/nvml.hpp"

#include <gtest/gtest.h>
#include <nvml.h>

#include "bindings/abi.hpp"

template <>
struct Own<nvmlMemory_t> {
  using Result = nvml::Memory;
};
template <>
struct Own<nvmlProcessInfo_t> {
  using Result = nvml::Process;
};

TEST(NvmlBinding, EveryFunctionHasTheHeadersSignature) {
#define CHECK_FUNCTION(official, name, ...) \
  EXPECT_TRUE((same_call<decltype(official), __VA_ARGS__>)) << #official;
  BAKEOFF_NVML_FUNCTIONS(CHECK_FUNCTION)
  EXPECT_EQ(sizeof(nvml::Memory), sizeof(nvmlMemory_t));
  EXPECT_EQ(offsetof(nvml::Memory, free), offsetof(nvmlMemory_t, free));
}

TEST(NvmlBinding, ConstantsAreTheHeaders) {
  EXPECT_EQ(nvml::success, NVML_SUCCESS);
  EXPECT_EQ(nvml::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(nvml::multiprocessor_clock, NVML_CLOCK_SM);
  EXPECT_EQ(nvml::exclusive_process, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
  EXPECT_EQ(nvml::gpu_sensor, NVML_TEMPERATURE_GPU);
  const std::array<unsigned long long, 5> bits{
      nvmlClocksEventReasonSwPowerCap, nvmlClocksThrottleReasonHwSlowdown,
      nvmlClocksEventReasonSwThermalSlowdown, nvmlClocksThrottleReasonHwThermalSlowdown,
      nvmlClocksThrottleReasonHwPowerBrakeSlowdown};
  for (std::size_t index = 0; index < bits.size(); ++index)
    EXPECT_EQ(nvml::throttles.at(index).first, bits[index]);
}
