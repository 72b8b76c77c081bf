// Reads NVIDIA's GPUs through NVML, which is loaded on first use. It never changes a setting.
#pragma once

#include "core/device.hpp"

namespace bakeoff {

/// Empty where there is no driver.
std::vector<Gpu> read_gpus();
/// Only its clock and throttles, which is quick enough to follow every slice.
std::optional<Gpu> read_gpu_clock(const std::string& uuid);

}  // namespace bakeoff
