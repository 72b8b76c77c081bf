// These functions read NVIDIA's GPUs through NVML, which is loaded on first use. They change no setting.
#pragma once

#include "base/core/device.hpp"

namespace bakeoff {

/// The list is empty where there is no driver.
std::vector<Gpu> read_gpus();
/// Reads only the GPU's clock and throttles, which is quick enough to follow every slice.
std::optional<Gpu> read_gpu_clock(const std::string& uuid);

}  // namespace bakeoff
