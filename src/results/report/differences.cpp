#include "results/report/differences.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/report/sentences.hpp"

namespace bakeoff {

Traits machine_traits(const Record& record, const std::string& runtime) {
  const Machine& machine = record.machine;
  Traits traits{{"CPU", machine.cpu},
                {"Architecture", fmt::format("{} ({} bits)", machine.architecture, machine.word_bits)},
                {"Instruction sets", join(machine.instruction_sets, " ")},
                {"Usable CPUs", std::to_string(machine.usable_cpus)},
                {"Memory", machine.memory_bytes ? format_bytes(*machine.memory_bytes) : "unknown"},
                {"System", machine.os},
                {"Kernel", machine.kernel},
                {"Governor", machine.governor.value_or("unknown")}};
  for (const Gpu& gpu : record.gpus) traits.emplace_back("GPU", gpu.name + ", driver " + gpu.driver);
  for (const auto& [name, version] : record.runtimes) {
    if (name.starts_with(runtime)) traits.emplace_back(runtime.empty() ? name : runtime, version);
  }
  return traits;
}

Traits run_traits(const Record& record) {
  std::vector<std::string> threads, hosts, pixels;
  for (const Row& row : record.results) {
    add_once(threads, std::to_string(row.threads));
    add_once(hosts, row.host);
  }
  const auto answer = [](bool is_so, bool is_known) { return is_so ? "yes" : is_known ? "no" : "unknown"; };
  for (const PixelChoice& choice : record.photos.value_or(PhotoRecord{}).preprocessing)
    pixels.push_back(choice.value);
  const Conditions& conditions = record.conditions;
  const double tens = std::floor(conditions.temperature_c.value_or(0) / 10) * 10;
  const std::string scenario = scenario_label(record.method.scenario);
  return {{"bakeoff", record.version + (record.build == "debug" ? ", a debug build" : "")},
          {"Threads", join(threads)},
          {"Hosts", join(hosts)},
          {"Scenario", scenario.empty() ? "back to back" : scenario},
          {"Effort", record.method.effort},
          {"Seed", std::to_string(record.method.seed)},
          {"Preprocessing", join(pixels, " ")},
          {"Heat", conditions.temperature_c ? fmt::format("{:.0f}–{:.0f} °C", tens, tens + 10) : "unknown"},
          {"Throttled", answer((conditions.board_throttle_flags.value_or(0) & 0xf) != 0 ||
                                   conditions.throttled_share > 0.01,
                               conditions.board_throttle_flags.has_value())},
          {"Other load", answer(conditions.other_load_cpus > 0.25 || conditions.steal_share > 0.05,
                                conditions.other_load_cpus.has_value())}};
}

std::vector<std::pair<std::string, std::vector<std::string>>> differing(const std::vector<Traits>& all) {
  std::vector<std::string> names;
  for (const Traits& traits : all) {
    for (const auto& trait : traits) add_once(names, trait.first);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> found;
  for (const auto& name : names) {
    std::vector<std::string> values;
    for (const Traits& traits : all) {
      const auto trait = std::ranges::find(traits, name, &Traits::value_type::first);
      values.push_back(trait == traits.end() || trait->second.empty() ? "none" : trait->second);
    }
    if (std::ranges::count(values, values.front()) < std::ssize(values)) found.emplace_back(name, values);
  }
  return found;
}

}  // namespace bakeoff
