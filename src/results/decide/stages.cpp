#include "results/decide/stages.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

std::set<std::size_t> calls_of(const Row& row) {
  std::set<std::size_t> calls;
  for (const Slice& slice : row.slices) calls.insert(slice.call);
  return calls;
}

/// Photos differ far more than runs do, so rows are compared on those that all of them met. One that was
/// dropped after a few rounds must not narrow that for the others.
std::set<std::size_t> shared_calls(const std::vector<Row*>& rows) {
  auto calls = calls_of(*std::ranges::max(rows, {}, [](const Row* row) { return calls_of(*row).size(); }));
  const std::size_t most = calls.size();
  for (const Row* row : rows) {
    if (const auto own = calls_of(*row); 2 * own.size() >= most)
      std::erase_if(calls, [&](std::size_t call) { return !own.contains(call); });
  }
  return calls;
}

/// The mean over photos of each one's median. Its interval is that of a race between the slices and their
/// photos' usual times, so it has the same allowance for launches and for load.
Interval stage_seconds(const Row& row, const std::string& stage, const std::set<std::size_t>& calls,
                       const Judging& judging) {
  std::map<std::size_t, std::vector<double>> logs;
  for (const Slice& slice : row.slices) logs[slice.call].push_back(std::log(stage_median_s(slice, stage)));
  const bool shares_any = std::ranges::any_of(calls, [&](std::size_t call) { return logs.contains(call); });
  std::vector<double> medians;
  for (const auto& [call, own] : logs) {
    if (!shares_any || calls.contains(call)) medians.push_back(std::exp(median(own)));
  }
  // A photo that was timed once tells nothing of the noise. If all were, their differences must stand for it.
  const bool has_repeats = logs.size() < row.slices.size();
  std::vector<Generation> generations;
  for (const Slice& slice : row.slices) {
    const auto count = static_cast<double>(logs[slice.call].size());
    if (has_repeats && count < 2) continue;
    const double own = std::log(stage_median_s(slice, stage));
    generations.resize(std::max(generations.size(), slice.generation + 1));
    generations[slice.generation].rounds.push_back(
        {has_repeats ? (own - mean(logs[slice.call])) * std::sqrt(count / (count - 1)) : own, 0});
  }
  const double half_width = Standings(generations, 1, judging).compare(0, 1).value().half_width;
  const double seconds = mean(medians);
  return {seconds, seconds * std::exp(-half_width), seconds * std::exp(half_width)};
}

}  // namespace

double stage_median_s(const Slice& slice, const std::string& stage) {
  const auto times_ns = stage == "total" ? slice.totals_ns() : slice.stages_ns.at(stage);
  return median({times_ns.begin(), times_ns.end()}) * 1e-9 / static_cast<double>(slice.group);
}

void conclude_stages(const std::vector<Row*>& rows, const Judging& judging) {
  const auto calls = shared_calls(rows);
  for (Row* row : rows) {
    Interval total;
    for (const std::string& name : row->stage_names) {
      const Interval own = stage_seconds(*row, name, calls, judging);
      row->stages[name] = {own.value, own.low, own.high};
      // Stages slow down together, so their bounds add up.
      total = {total.value + own.value, total.low + own.low, total.high + own.high};
    }
    row->stages["total"] = {total.value, total.low, total.high};
    for (auto& stage : row->stages) stage.second.share = stage.second.seconds / total.value;
  }
}

}  // namespace bakeoff
