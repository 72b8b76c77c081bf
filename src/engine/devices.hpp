// What the driver keeps track of for accelerators, which several workers share.
#pragma once

#include <map>

#include "core/device.hpp"
#include "core/stopwatch.hpp"

namespace bakeoff {

class Devices {
 public:
  /// As they were at the first call, which comes before any worker is launched on one.
  const std::vector<Gpu>& at_start();
  /// Changes with the GPUs, their driver and the variables that choose among them.
  std::string identity();

  /// How long calls must run to have the clock up again: as long as the device has idled, within `most_s`.
  double warming_s(const std::string& device, double most_s) const;
  void note_busy(const std::string& device) { idle_[device] = {}; }

 private:
  std::optional<std::vector<Gpu>> at_start_;
  std::map<std::string, Stopwatch> idle_;
};

/// Nothing if it is not among them, or does not tell.
std::optional<std::uint64_t> free_bytes_of(const std::vector<Gpu>& gpus, const std::string& uuid);

}  // namespace bakeoff
