#include "engine/exit_code.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "record/regression.hpp"

namespace bakeoff {

int exit_code(const Record& record, const std::vector<std::string>& devices,
              const std::vector<std::string>& named) {
  std::set<std::string> asked(devices.begin(), devices.end());
  for (const auto& choice : named) asked.insert("--backend " + choice);
  std::set<std::string> ran;
  bool inconclusive = false;
  for (const Row& row : record.results) {
    const std::string choice = "--backend " + with_options(row.backend, row.options);
    if (row.status == Status::unsupported || row.status == Status::unavailable) continue;
    if (row.status != Status::ok) return exit_fault;
    ran.insert({choice, row.device});
    inconclusive = inconclusive || !row.agrees();
  }
  const auto holds_none = [](const Row& row) {
    return row.rank == Rank::best && row.service && row.service->held_per_s == 0;
  };
  if (ran.empty() || fails_gate(record) || std::ranges::any_of(record.results, holds_none) ||
      !std::ranges::includes(ran, asked))
    return exit_fault;
  return inconclusive ? exit_inconclusive : exit_ok;
}

}  // namespace bakeoff
