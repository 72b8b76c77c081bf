#include "results/decide/exit_code.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "results/decide/ci_gate.hpp"

namespace bakeoff {

int exit_code(const Record& record, const std::vector<std::string>& devices,
              const std::vector<std::string>& named) {
  std::set<std::string> asked(devices.begin(), devices.end());
  for (const auto& choice : named) asked.insert("--backend " + choice);
  for (const SourceRecord& source : record.sources) asked.insert("source " + source.path);
  std::set<std::string> ran;
  bool inconclusive = false;
  for (const Row& row : record.results) {
    const std::string choice = "--backend " + with_options(row.backend, row.options);
    if (row.status == Status::unsupported || row.status == Status::unavailable) continue;
    if (row.status != Status::ok) return exit_fault;
    ran.insert({choice, row.device, "source " + row.source});
    inconclusive = inconclusive || !row.agrees();
  }
  const GateResult gate = judge_gate(record).result;
  const Ground ground = record.decisions.back().ground;
  if (ran.empty() || gate == GateResult::fails || !std::ranges::includes(ran, asked) ||
      (ground == Ground::requirement && gate != GateResult::inconclusive))
    return exit_fault;
  return inconclusive || gate == GateResult::inconclusive || ground == Ground::unverified ? exit_inconclusive
                                                                                          : exit_ok;
}

}  // namespace bakeoff
