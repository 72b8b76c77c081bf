#include "results/decide/devices.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

/// Raced against a constant, so that its interval allows for launches and for load as a ratio's does.
std::optional<Interval> placed_seconds(const Row& row, std::vector<std::int64_t> SliceOnDevice::*samples,
                                       const Judging& judging) {
  std::vector<Generation> generations;
  for (const Slice& slice : row.slices) {
    if (!slice.on_device || (*slice.on_device.*samples).empty()) continue;
    const auto& times_ns = *slice.on_device.*samples;
    generations.resize(std::max(generations.size(), slice.generation + 1));
    generations[slice.generation].rounds.push_back(
        {std::log(median({times_ns.begin(), times_ns.end()}) * 1e-9 / static_cast<double>(slice.group)), 0});
  }
  const auto gap = Standings(generations, 2, judging).compare(0, 1);
  if (!gap) return std::nullopt;
  return Interval{std::exp(gap->estimate), std::exp(gap->estimate - gap->half_width),
                  std::exp(gap->estimate + gap->half_width)};
}

}  // namespace

void conclude_device(Row& row, const Judging& judging) {
  DeviceUse& use = row.on_device.value();
  use.with_transfers_s =
      row.stages.empty() ? row.latency.value().median_s : row.stages.at("inference").seconds;
  use.pinned_s = placed_seconds(row, &SliceOnDevice::pinned_ns, judging);
  use.compute_s = placed_seconds(row, &SliceOnDevice::resident_ns, judging);
  use.transfer_share.reset();
  if (use.compute_s) use.transfer_share = std::max(0.0, 1 - use.compute_s->value / use.with_transfers_s);
  std::vector<double> clocks_mhz;
  use.throttles.clear();
  for (const Slice& slice : row.slices) {
    if (!slice.on_device) continue;
    if (slice.on_device->clock_mhz) clocks_mhz.push_back(*slice.on_device->clock_mhz);
    for (const auto& throttle : slice.on_device->throttles) add_once(use.throttles, throttle);
  }
  use.clock_mhz.reset();
  if (!clocks_mhz.empty())
    use.clock_mhz = {median(clocks_mhz), std::ranges::min(clocks_mhz), std::ranges::max(clocks_mhz)};
}

void warn_of_devices(const Record& record, std::vector<std::string>& warnings) {
  for (const Gpu& gpu : record.gpus) {
    if (gpu.processes.value_or(0) == 0) continue;
    warnings.push_back(fmt::format("{} was in use by {} when the run began. Stop them and run again.",
                                   gpu.name, count_of(*gpu.processes, "other program")));
  }
  for (const Row& row : record.results) {
    if (!row.on_device || !row.latency) continue;
    const DeviceUse& use = *row.on_device;
    if (use.is_software) {
      add_once(warnings,
               fmt::format("The {} device is software that runs on the CPU, so its times say nothing of "
                           "any GPU.",
                           row.device));
    }
    for (const auto& throttle : use.throttles) {
      add_once(warnings, fmt::format("{} held its clock down ({}). Check its cooling and power limit.",
                                     use.hardware, throttle));
    }
    // Between paced calls a GPU is meant to idle.
    if (use.clock_mhz && use.clock_mhz->low < 0.8 * use.clock_mhz->high && use.throttles.empty() &&
        record.method.scenario.pattern == Pattern::back_to_back) {
      add_once(warnings,
               fmt::format("The clock of {} moved by over a fifth during the race. For steadier times: "
                           "sudo nvidia-smi --lock-gpu-clocks=MHZ",
                           use.hardware));
    }
  }
}

}  // namespace bakeoff
