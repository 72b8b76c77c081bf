#include "record/suspicion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/units.hpp"

namespace bakeoff {
namespace {

/// The probe can read low on a busy machine, and counts neither writes nor narrower types.
constexpr double impossible_share = 3;
constexpr double telling_growth = 8, flat_growth = 1.5;
/// With this much time for each unit of its size, a function may well be doing the work.
constexpr double plausible_unit_s = 1e-9;

std::string impossibility(const Roofline& work, double call_s) {
  if (work.peaks.empty()) return "";
  const double computing = work.flops / call_s / work.peaks.front().flops_per_s;
  const double reading = static_cast<double>(work.bytes) / call_s / work.peaks.front().model_bytes_per_s;
  if (!(std::max(computing, reading) > impossible_share)) return "";
  return fmt::format("its time would need {:.0f} times this machine's {}", std::max(computing, reading),
                     computing > reading ? "arithmetic" : "bandwidth");
}

/// A large fixed cost is flat too, but then something that grows is faster.
std::string flatness(const Record& record, const Row& row) {
  const std::size_t last = record.workloads.size() - 1;
  const auto size_of_workload = [&](std::size_t workload) {
    const auto& dimensions = record.workloads[workload].dimensions;
    return dimensions.empty() ? 1.0 : static_cast<double>(dimensions.begin()->second);
  };
  const double growth = size_of_workload(last) / size_of_workload(0);
  const auto is_flat = [&](const Row& large) {
    const Row* small = namesake(record, large, 0);
    return small != nullptr && large.latency->median_s < flat_growth * small->latency->median_s;
  };
  const Row* large = namesake(record, row, last);
  if (!(growth >= telling_growth) || large == nullptr || !is_flat(*large)) return "";
  const bool is_outrun = std::ranges::any_of(record.results, [&](const Row& other) {
    return other.workload == last && other.rank && !is_flat(other) &&
           other.latency->median_s < large->latency->median_s;
  });
  if (is_outrun || large->latency->median_s > plausible_unit_s * size_of_workload(last)) return "";
  return fmt::format("its time stays near {} while the size grows {:.0f}-fold",
                     format_seconds(large->latency->median_s), growth);
}

}  // namespace

const Row* namesake(const Record& record, const Row& row, std::size_t workload) {
  const auto found = std::ranges::find_if(record.results, [&](const Row& other) {
    return other.workload == workload && other.name == row.name && other.latency;
  });
  return found == record.results.end() ? nullptr : &*found;
}

double peak_flops_per_s(const Roofline& work) {
  return work.peaks.at(0).flops_per_s / (work.is_fp64 ? 2 : 1);
}

std::string suspicion_of(const Record& record, const Row& row) {
  // The limits are the CPU's, and a launch on a device costs the same up to large sizes.
  if (row.function.empty() || !row.latency || row.on_device) return "";
  if (std::string flat = flatness(record, row); !flat.empty()) return flat;
  const auto& work = record.workloads[row.workload].work;
  return work ? impossibility(*work, row.latency->median_s) : "";
}

}  // namespace bakeoff
