#include "record/adoption.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "record/conclude.hpp"
#include "record/scores.hpp"

namespace bakeoff {
namespace {

/// A gap that is not proven is still not given away beyond this.
constexpr double most_forgone = 1.1;

/// The slowest call stands in for a percentile that is withheld.
double limited_latency_s(const Scenario& scenario, const Row& row) {
  double slowest_s = 0;
  for (const Slice& slice : row.slices)
    slowest_s = std::max(slowest_s, static_cast<double>(std::ranges::max(slice.samples_ns)) * 1e-9 /
                                        static_cast<double>(slice.group));
  return goal_latency_s(scenario, row).value_or(slowest_s);
}

}  // namespace

std::string rejection(const Scenario& scenario, const Limits& limits, const Row& row) {
  if (row.status != Status::ok) return fmt::format("{}: {}", name_of(row.status), row.reason);
  if (!row.latency || !row.agreement) return "it was not timed";
  if (row.agreement->verdict != Verdict::pass) return "agreement is inconclusive: " + row.agreement->reason;
  if (limits.memory_bytes && row.peak_bytes > limits.memory_bytes)
    return fmt::format("it needs {}, over --max-memory", format_bytes(*row.peak_bytes));
  if (limits.file_bytes && row.setup.artifact_bytes > limits.file_bytes)
    return fmt::format("its file has {}, over --max-file-size", format_bytes(*row.setup.artifact_bytes));
  if (limits.latency_s && limited_latency_s(scenario, row) > *limits.latency_s) {
    return fmt::format("its {} is {}, over --max-latency", name_of(std::min(scenario.goal, Goal::p99)),
                       format_seconds(limited_latency_s(scenario, row)));
  }
  if (row.service && row.service->held_per_s == 0) return "it holds --max-latency at no rate";
  if (row.service && scenario.rate && row.service->busy_share >= 1) return "it cannot keep up with --rate";
  return "";
}

std::vector<std::size_t> lineage(const Tuning& tuning, std::size_t row) {
  std::vector<std::size_t> rows;
  for (; tuning.finalists[row].parent; row = *tuning.finalists[row].parent) rows.insert(rows.begin(), row);
  return rows;
}

std::optional<std::size_t> adopt(const Record& record) {
  const Tuning& tuning = record.tuning.value();
  const auto& rows = record.results;
  const double margin = 1 + record.method.judging.margin;
  std::vector<std::size_t> field;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rejection(record.method.scenario, tuning.limits, rows[row]).empty()) field.push_back(row);
  }
  if (field.empty()) return std::nullopt;
  if (field.front() == 0) {
    std::erase_if(field, [&](std::size_t row) {
      return row == 0 || !rows[row].ratio || rows[row].ratio->high * margin >= 1;
    });
    if (field.empty()) return 0;
  }
  const auto cost = [&](std::size_t row) { return rows[row].versus_best.value_or(Ratio{HUGE_VAL}).value; };
  const std::size_t fastest = std::ranges::min(field, {}, cost);
  std::ranges::sort(field, {},
                    [&](std::size_t row) { return std::tuple(lineage(tuning, row).size(), cost(row), row); });
  return *std::ranges::find_if(field, [&](std::size_t row) {
    if (row == fastest) return true;
    const auto ratio = ratio_between(record, rows[row], rows[fastest]);
    return ratio && (ratio->value < margin || (ratio->low <= 1 && ratio->value < most_forgone));
  });
}

}  // namespace bakeoff
