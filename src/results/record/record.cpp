#include "results/record/record.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {

double Slice::median_s() const {
  return median({samples_ns.begin(), samples_ns.end()}) * 1e-9 / static_cast<double>(group);
}

std::vector<std::int64_t> Slice::totals_ns() const {
  std::vector<std::int64_t> totals(samples_ns.size());
  for (const auto& stage : stages_ns)
    std::ranges::transform(totals, stage.second, totals.begin(), std::plus{});
  return totals;
}

void Row::add_caution(const std::string& note) {
  add_once(notes, note);
  add_once(cautions, note);
}

void Record::add_caution(const std::string& note) {
  if (note.empty()) return;
  add_once(notes, note);
  add_once(cautions, note);
}

void Record::drop_notes(const std::vector<std::string>& unwanted) {
  for (auto* texts : {&notes, &cautions})
    std::erase_if(*texts, [&](const std::string& note) { return contains(unwanted, note); });
}

std::string Record::title() const {
  std::vector<std::string> paths;
  for (const auto& source : sources) add_once(paths, source.path);
  return name.empty() ? join(paths) : name;
}

bool Record::ships(const Row& row) const {
  return std::ranges::any_of(decisions, [&](const Decision& decision) {
    return decision.workload && decision.ship && &results[*decision.ship] == &row;
  });
}

std::vector<std::size_t> Record::rows_of(std::size_t workload) const {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < results.size(); ++row) {
    if (results[row].workload == workload) rows.push_back(row);
  }
  return rows;
}

std::vector<std::string> Record::stage_names() const {
  std::vector<std::string> names;
  for (const Row& row : results) {
    for (const std::string& name : row.stage_names) add_once(names, name);
  }
  return names;
}

const Row* fp32_twin(const Record& record, const Row& row) {
  const auto key = [](const Row& each) {
    auto options = each.options;
    options.erase("keep-float");
    return std::tuple(each.source, each.backend, options, each.device, each.threads, each.workload,
                      each.pipeline);
  };
  for (const Row& other : record.results) {
    if (row.precision != "fp32" && other.precision == "fp32" && key(other) == key(row)) return &other;
  }
  return nullptr;
}

}  // namespace bakeoff
