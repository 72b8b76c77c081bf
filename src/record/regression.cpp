#include "record/regression.hpp"

#include <algorithm>

#include "record/conclude.hpp"

namespace bakeoff {

std::vector<Held> held_to_baselines(const Record& record) {
  std::vector<Held> all;
  if (!record.method.max_slowdown || record.results.empty()) return all;
  const auto& first_source = record.results.front().source;
  const bool has_several =
      std::ranges::any_of(record.results, [&](const Row& row) { return row.source != first_source; });
  const auto settings = [](const Row& row) {
    return std::tie(row.backend, row.options, row.precision, row.device, row.threads, row.concurrency,
                    row.pipeline);
  };
  for (const Row& row : record.results) {
    const Row& baseline = *std::ranges::find_if(record.results, [&](const Row& other) {
      return other.workload == row.workload && (!has_several || settings(other) == settings(row));
    });
    if (&baseline == &row || !row.latency || !baseline.latency) continue;
    if (const auto ratio = ratio_between(record, row, baseline))
      all.push_back({&row, &baseline, *ratio, ratio->low > 1 + *record.method.max_slowdown});
  }
  return all;
}

bool fails_gate(const Record& record) {
  const auto all = held_to_baselines(record);
  return record.method.max_slowdown && (all.empty() || std::ranges::any_of(all, &Held::is_slower));
}

}  // namespace bakeoff
