// A racer on an accelerator also does these things.

#include "base/core/text.hpp"
#include "base/os/gpus.hpp"
#include "pipeline/race/racer.hpp"

namespace bakeoff {

void Racer::meet_device(StringMap& facts) {
  DeviceUse& use = row_.on_device.emplace(DeviceUse{.hardware = facts["hardware"], .uuid = facts["uuid"]});
  use.is_software = facts["software"] == "yes";
  if (use.is_software) {
    row_.name += " (software)";
    row_.effective.device = row_.device_label();
  }
  placements_.clear();
  const auto offered = split(facts["placements"], ',');
  for (const TensorPlace placement : {TensorPlace::pinned, TensorPlace::resident}) {
    if (contains(offered, placement_names.at(static_cast<std::size_t>(placement))))
      placements_.push_back(placement);
  }
}

double Racer::warming_s() const {
  return row_.on_device ? engine_.devices.warming_s(row_.device, workload_.device_warm_s) : 0;
}

/// What the free memory has shrunk by is the row's own only if no other program uses the GPU.
void Racer::weigh_on_device(const std::vector<Gpu>& before) {
  DeviceUse& use = row_.on_device.value();
  const std::vector<Gpu> now = read_gpus();
  const auto free_before = free_bytes_of(before, use.uuid), free_now = free_bytes_of(now, use.uuid);
  if (!free_before || !free_now || *free_before < *free_now) return;
  device_bytes_ = *free_before - *free_now;
  const auto processes = [&](const std::vector<Gpu>& gpus) {
    const auto gpu = std::ranges::find(gpus, use.uuid, &Gpu::uuid);
    return gpu == gpus.end() ? 0 : gpu->processes.value_or(0);
  };
  if (processes(engine_.devices.at_start()) == 0 && processes(now) <= processes(before) + 1)
    use.memory_bytes = device_bytes_;
}

void Racer::leave_device(Slice& slice) {
  engine_.devices.note_busy(row_.device);
  auto gpu = row_.on_device.value().uuid.empty() ? std::nullopt : read_gpu_clock(row_.on_device->uuid);
  if (!gpu) return;
  if (!slice.on_device) slice.on_device.emplace();
  slice.on_device->clock_mhz = gpu->clock_mhz;
  slice.on_device->throttles = std::move(gpu->throttles);
}

}  // namespace bakeoff
