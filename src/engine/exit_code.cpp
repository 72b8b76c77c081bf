#include "engine/exit_code.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace bakeoff {

int exit_code(const Record& record, const RunSettings& settings) {
  std::set<std::string> asked(settings.devices.begin(), settings.devices.end());
  std::set<std::string> ran;
  bool inconclusive = false;
  for (const Row& row : record.results) {
    const std::string choice = "--backend " + with_options(row.backend, row.options);
    if (!settings.backends.empty()) asked.insert(choice);
    if (row.status == Status::unsupported || row.status == Status::unavailable) continue;
    if (row.status != Status::ok) return exit_fault;
    ran.insert({choice, row.device});
    inconclusive = inconclusive || !row.agreement || row.agreement->verdict != Verdict::pass;
  }
  if (ran.empty() || !std::ranges::includes(ran, asked)) return exit_fault;
  return inconclusive ? exit_inconclusive : exit_ok;
}

}  // namespace bakeoff
