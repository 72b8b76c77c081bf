#include "results/decide/names.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/figures.hpp"

namespace bakeoff {

Names::Names(const Record& record) : record_(record) {
  const auto varies = [&](auto member) {
    return std::ranges::adjacent_find(record.results, std::ranges::not_equal_to{}, member) !=
           record.results.end();
  };
  source_varies = varies(&Row::source);
  precision_varies = varies(&Row::precision_label);
  device_varies = varies(&Row::device_label);
  threads_vary = varies(&Row::threads);
  batch_varies = varies(&Row::batch);
  concurrency_varies = varies(&Row::concurrency);
  pipeline_varies = varies(&Row::pipeline);
}

std::string Names::backend(const Row& row) {
  auto options = row.options;
  if (const auto kept = options.find("keep-float"); kept != options.end() && kept->second.size() > 16)
    kept->second = count_of(split(kept->second, '+').size(), "layer");
  return with_options(row.maker(), options) + (row.copy > 1 ? fmt::format(" #{}", row.copy) : "");
}

std::string Names::candidate(const Row& row) const {
  std::vector<std::string> settings;
  if (precision_varies) settings.push_back(row.precision_label());
  if (device_varies || row.device_label() != row.device) settings.push_back(row.device_label());
  if (threads_vary) settings.push_back(count_of(static_cast<std::uint64_t>(row.threads), "thread"));
  if (concurrency_varies) settings.push_back(fmt::format("{} at once", row.concurrency));
  if (batch_varies && record_.method.scenario.picks_batch)
    settings.push_back(fmt::format("batch {}", row.batch));
  if (pipeline_varies) settings.push_back("pipeline " + row.pipeline);
  return (source_varies ? row.source + " on " : "") + backend(row) +
         (settings.empty() ? "" : " (" + join(settings) + ")");
}

std::string Names::workload(std::size_t index) const {
  const WorkloadRecord& workload = record_.workloads[index];
  std::vector<std::string> parts;
  if (batch_varies || (workload.dimensions.empty() && !workload.rate))
    parts.push_back(fmt::format("batch {}", workload.batch));
  for (const auto& [name, size] : workload.dimensions) parts.push_back(fmt::format("{} {}", name, size));
  if (workload.rate) parts.push_back(format_rate(*workload.rate) + " calls a second");
  return join(parts);
}

std::string Names::in_full(const Row& row) const {
  return candidate(row) + (record_.workloads.size() > 1 && !record_.method.scenario.picks_batch
                               ? " at " + workload(row.workload)
                               : "");
}

}  // namespace bakeoff
