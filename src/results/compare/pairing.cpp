#include "results/compare/pairing.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/core/text.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {
namespace {

std::string model_key(const Record& record) {
  if (!record.name.empty() || record.sources.empty()) return record.name;
  return std::filesystem::path(record.sources.front().path).filename();
}

/// The first release told namesakes apart by a number, which says only where each stood in its suite.
bool has_name_of_its_own(const Record& record, const NamedRun& run) {
  const auto stem = [](const Record& each) { return model_key(each).substr(0, model_key(each).rfind(" #")); };
  return std::ranges::count(run.records, stem(record), stem) == 1;
}

/// The name under which each record is listed. A record takes that of the first run's which is most like it.
std::map<const Record*, std::string> model_names(const std::vector<NamedRun>& runs) {
  std::map<const Record*, std::string> names;
  std::map<const Record*, bool> is_named;
  for (const NamedRun& run : runs) {
    for (const Record& record : run.records) is_named[&record] = has_name_of_its_own(record, run);
  }
  const bool are_single =
      std::ranges::all_of(runs, [](const NamedRun& run) { return run.records.size() == 1; });
  const auto likeness = [&](const Record& first, const Record& other) {
    const auto same = [&](std::string SourceRecord::*part) {
      return !first.sources.empty() && !(first.sources[0].*part).empty() &&
             std::ranges::equal(first.sources, other.sources, {}, part, part);
    };
    const bool is_namesake = model_key(first) == model_key(other);
    return std::array{is_namesake && is_named[&first] && is_named[&other],
                      !first.command.empty() && first.command == other.command, same(&SourceRecord::path),
                      same(&SourceRecord::hash), is_namesake || are_single};
  };
  for (const Record& record : runs.front().records) names[&record] = model_key(record);
  for (const NamedRun& run : std::span(runs).subspan(1)) {
    std::vector<std::tuple<std::array<bool, 5>, const Record*, const Record*>> matches;
    for (const Record& first : runs.front().records) {
      for (const Record& other : run.records) {
        if (const auto own = likeness(first, other); own != decltype(own){})
          matches.emplace_back(own, &first, &other);
      }
    }
    std::ranges::stable_sort(matches, std::greater{}, [](const auto& match) { return std::get<0>(match); });
    std::set<const Record*> taken;
    for (const auto& [own, first, other] : matches) {
      if (!names.contains(other) && taken.insert(first).second) names[other] = names[first];
    }
    for (const Record& record : run.records) names.try_emplace(&record, model_key(record));
  }
  return names;
}

/// Threads follow the machine unless they were swept, so only then do they tell rows apart. Paths differ
/// from one machine to the next, so a source goes by its place.
std::string candidate_key(const Record& record, const Row& row, const Names& anywhere) {
  auto options = row.options;
  if (std::ranges::all_of(record.results, [&](const Row& other) {
        return other.backend != row.backend || other.options == row.options;
      }))
    options.erase("python");
  std::vector<std::string> parts{with_options(row.maker(), options)};
  if (!row.precision.empty()) parts.push_back(row.precision);
  if (row.device != "cpu" && !row.device.empty()) parts.push_back(row.device_label());
  if (anywhere.threads_vary)
    parts.push_back(fmt::format("{} thread{}", row.threads, row.threads == 1 ? "" : "s"));
  if (anywhere.concurrency_varies) parts.push_back(fmt::format("{} at once", row.concurrency));
  if (anywhere.pipeline_varies) parts.push_back("via " + row.pipeline);
  const auto source = std::ranges::find(record.sources, row.source, &SourceRecord::path);
  if (source != record.sources.begin() && source != record.sources.end())
    parts.push_back(fmt::format("of source {}", source - record.sources.begin() + 1));
  if (row.copy > 1) parts.push_back(fmt::format("#{}", row.copy));
  return join(parts, " ");
}

std::string workload_key(const WorkloadRecord& workload, bool is_of_functions) {
  std::vector<std::string> parts;
  if (!is_of_functions) parts.push_back(fmt::format("batch {}", workload.batch));
  for (const auto& [name, size] : workload.dimensions) parts.push_back(fmt::format("{} {}", name, size));
  if (workload.new_tokens > 0) parts.push_back(fmt::format("{} new tokens", workload.new_tokens));
  if (workload.rate) parts.push_back(fmt::format("{:g} calls a second", *workload.rate));
  return join(parts);
}

}  // namespace

std::vector<NamedRun> runs_by_machine(std::span<const Record> records) {
  std::vector<NamedRun> runs;
  while (!records.empty()) {
    const auto end =
        std::ranges::find_if(records, [&](const Record& record) { return record.on != records.front().on; });
    runs.push_back({records.front().on, {records.begin(), end}});
    records = {end, records.end()};
  }
  return runs;
}

std::vector<Pairing> pair_runs(const std::vector<NamedRun>& runs) {
  const auto names = model_names(runs);
  const auto model_of = [&](const Record& record) { return names.at(&record); };
  std::map<std::string, Names> varying;
  for (const NamedRun& run : runs) {
    for (const Record& record : run.records) {
      const Names own(record);
      Names& anywhere = varying.try_emplace(model_of(record), record).first->second;
      anywhere.threads_vary = anywhere.threads_vary || own.threads_vary;
      anywhere.concurrency_varies = anywhere.concurrency_varies || own.concurrency_varies;
      anywhere.pipeline_varies = anywhere.pipeline_varies || own.pipeline_varies;
    }
  }
  std::vector<Pairing> pairings;
  std::map<std::array<std::string, 3>, std::size_t> places;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Record& record : runs[run].records) {
      const std::string model = model_of(record);
      for (const Row& row : record.results) {
        std::array key{model, workload_key(record.workloads[row.workload], record.is_of_functions()),
                       candidate_key(record, row, varying.at(model))};
        while (places.contains(key) && pairings[places[key]].entries[run].row != nullptr) key[2] += "′";
        if (places.try_emplace(key, pairings.size()).second)
          pairings.push_back({key[0], key[1], key[2], std::vector<Entered>(runs.size())});
        pairings[places[key]].entries[run] = {&record, &row};
      }
    }
  }
  return pairings;
}

}  // namespace bakeoff
