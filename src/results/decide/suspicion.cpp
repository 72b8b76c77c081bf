#include "results/decide/suspicion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// The probe can read low on a busy machine, and counts neither writes nor narrower types.
constexpr double impossible_share = 3;
constexpr double telling_growth = 8, flat_growth = 1.5;
/// With this much time for each unit of its size, a function may well be doing the work.
constexpr double plausible_unit_s = 1e-9;

constexpr double idle_call_s = 5e-7;
constexpr const char* removed = ", so the compiler has probably removed its work, unless it needs none";

std::string impossibility(const Roofline& work, double call_s) {
  if (work.peaks.empty()) return "";
  const double computing = work.flops / call_s / work.peaks.front().flops_per_s;
  const double reading = static_cast<double>(work.bytes) / call_s / work.peaks.front().model_bytes_per_s;
  if (!(std::max(computing, reading) > impossible_share)) return "";
  return fmt::format("its time would need {:.0f} times this machine's {}{}", std::max(computing, reading),
                     computing > reading ? "arithmetic" : "bandwidth", removed);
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
  return fmt::format("its time stays near {} while the size grows {:.0f}-fold{}",
                     format_seconds(large->latency->median_s), growth, removed);
}

/// A smaller gain from repetition counts only where the race would be won by it.
std::string repetition(const Record& record, const Row& row) {
  if (!row.varied) return "";
  const VariedInputs& own = *row.varied;
  const auto fresh_s = [](const Row& each) { return each.latency->median_s * each.varied->ratio(); };
  bool is_outrun = false, loses_when_fresh = false;
  for (const Row& rival : record.results) {
    if (rival.workload != row.workload || !rival.agrees() || !rival.latency || !rival.suspicion.empty())
      continue;
    is_outrun = is_outrun || rival.latency->median_s < row.latency->median_s;
    loses_when_fresh = loses_when_fresh || (rival.varied && 2 * rival.varied->ratio() < own.ratio() &&
                                            fresh_s(rival) < 1.1 * fresh_s(row));
  }
  const bool owes_its_lead = !own.includes_set_up && own.first_s - own.repeat_s > 2e-6 && own.ratio() > 2 &&
                             loses_when_fresh && !is_outrun;
  if (!own.is_cached() && !owes_its_lead) return "";
  return fmt::format(
      "{} takes {} and a repeated one {}, so {}",
      own.includes_set_up ? "it ignores its arguments; with its set-up a fresh input" : "a fresh input",
      format_seconds(own.first_s), format_seconds(own.repeat_s),
      own.includes_set_up ? "its work is probably done outside the clock"
                          : "it gains by meeting one input again and again");
}

/// Where no input changes the result, a right answer says nothing of the work.
std::string idleness(const Record& record, const Row& row) {
  const auto is_far_slower = [&](const Row& other) {
    return other.workload == row.workload && other.status == Status::ok && other.latency &&
           other.latency->median_s > 10 * row.latency->median_s;
  };
  if (!row.varied || row.varied->follows || row.latency->median_s > idle_call_s ||
      std::ranges::none_of(record.results, is_far_slower))
    return "";
  return fmt::format("it gave one result to every input, in {}, so it probably does no work",
                     format_seconds(row.latency->median_s));
}

std::string suspicion_of(const Record& record, const Row& row) {
  if (std::string repeated = repetition(record, row); !repeated.empty()) return repeated;
  if (std::string idle = idleness(record, row); !idle.empty()) return idle;
  // The limits are the CPU's, and a launch on a device costs the same up to large sizes.
  if (row.on_device) return "";
  if (std::string flat = flatness(record, row); !flat.empty()) return flat;
  const auto& work = record.workloads[row.workload].work;
  return work ? impossibility(*work, row.latency->median_s) : "";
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

void mark_suspicions(Record& record) {
  std::vector<Row*> rows;
  for (Row& row : record.results) {
    row.suspicion.clear();
    if (!row.function.empty() && row.latency && row.status == Status::ok) rows.push_back(&row);
  }
  // Whether a row would win depends on what is found of the faster ones.
  std::ranges::stable_sort(rows, {}, [](const Row* row) { return row->latency->median_s; });
  for (Row* row : rows) row->suspicion = suspicion_of(record, *row);
}

}  // namespace bakeoff
