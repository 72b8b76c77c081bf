#include "pipeline/context/devices.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/gpus.hpp"

namespace bakeoff {

const std::vector<Gpu>& Devices::at_start() {
  if (!at_start_) at_start_ = read_gpus();
  return *at_start_;
}

std::string Devices::identity() {
  std::string text = "GPUs:";
  for (const Gpu& gpu : at_start()) text += " " + gpu.name + " with driver " + gpu.driver + ";";
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_TF32_OVERRIDE"})
    text += " " + environment_variable(name).value_or("-");
  return text;
}

double Devices::warming_s(const std::string& device, double most_s) const {
  return idle_.contains(device) ? std::min(idle_.at(device).seconds(), most_s) : most_s;
}

Gpu gpu_among(const std::vector<Gpu>& gpus, const std::string& uuid) {
  const auto gpu = std::ranges::find(gpus, uuid, &Gpu::uuid);
  return gpu == gpus.end() ? Gpu{} : *gpu;
}

}  // namespace bakeoff
