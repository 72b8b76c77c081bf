#include "record/regression.hpp"

#include <algorithm>

#include "record/conclude.hpp"

namespace bakeoff {

const Row* baseline_of(const Method& method, const std::vector<Row>& rows, const Row& row) {
  if (!method.max_slowdown) return nullptr;
  const bool has_several =
      std::ranges::any_of(rows, [&](const Row& other) { return other.source != rows.front().source; });
  const auto settings = [](const Row& each) {
    return std::tie(each.backend, each.options, each.precision, each.device, each.threads, each.concurrency,
                    each.pipeline);
  };
  const Row& first = *std::ranges::find_if(rows, [&](const Row& other) {
    return other.workload == row.workload && (!has_several || settings(other) == settings(row));
  });
  return &first == &row ? nullptr : &first;
}

std::vector<Held> held_to_baselines(const Record& record) {
  std::vector<Held> all;
  for (const Row& row : record.results) {
    const Row* baseline = baseline_of(record.method, record.results, row);
    if (baseline == nullptr || !row.latency || !baseline->latency) continue;
    if (const auto ratio = ratio_between(record, row, *baseline))
      all.push_back({&row, baseline, *ratio, ratio->low > 1 + *record.method.max_slowdown});
  }
  return all;
}

bool has_lost_row(const Record& record) {
  return std::ranges::any_of(record.results, [&](const Row& row) {
    const Row* baseline = baseline_of(record.method, record.results, row);
    return baseline != nullptr && baseline->latency && !row.latency;
  });
}

bool fails_gate(const Record& record) {
  const auto all = held_to_baselines(record);
  return record.method.max_slowdown &&
         (all.empty() || std::ranges::any_of(all, &Held::is_slower) || has_lost_row(record));
}

}  // namespace bakeoff
