// The driver keeps track of accelerators here, since several workers share them.
#pragma once

#include <map>

#include "base/core/device.hpp"
#include "base/core/stopwatch.hpp"

namespace bakeoff {

class Devices {
 public:
  explicit Devices(const Clock& clock) : clock_(clock) {}
  /// Returns the GPUs as they were at the first call, which comes before any worker is launched on one.
  const std::vector<Gpu>& at_start();
  /// The text changes with the GPUs, their driver and the variables that choose among them.
  std::string identity();

  /// To raise its clock again, a device must work for as long as it has idled, within `most_s`.
  double warming_s(const std::string& device, double most_s) const;
  void note_busy(const std::string& device) { idle_[device] = Stopwatch(clock_); }

  /// This says whether idle CPUs were found to wake slowly, for each backend in each workload that was tried.
  std::map<std::string, std::map<std::size_t, bool>> wake_slowly;

 private:
  const Clock& clock_;
  std::optional<std::vector<Gpu>> at_start_;
  std::map<std::string, Stopwatch> idle_;
};

/// Returns a reading in which all is unknown if the GPU is not among them.
Gpu gpu_among(const std::vector<Gpu>& gpus, const std::string& uuid);

}  // namespace bakeoff
