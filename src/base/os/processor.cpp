#include "base/os/processor.hpp"

#include <map>

#include "base/core/lists.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// A core with at most this share of the best one's capacity is an efficiency core.
constexpr double efficiency_capacity = 0.7;

std::string arm_core_name(const std::string& implementer, const std::string& part) {
  static const std::map<std::string, std::string> parts_of_arm{
      {"0xd03", "Cortex-A53"},  {"0xd05", "Cortex-A55"},  {"0xd08", "Cortex-A72"}, {"0xd0b", "Cortex-A76"},
      {"0xd0c", "Neoverse-N1"}, {"0xd40", "Neoverse-V1"}, {"0xd41", "Cortex-A78"}, {"0xd42", "Cortex-A78AE"},
      {"0xd49", "Neoverse-N2"}, {"0xd4f", "Neoverse-V2"}};
  return implementer == "0x41" && parts_of_arm.contains(part)
             ? "Arm " + parts_of_arm.at(part)
             : fmt::format("part {} of implementer {}", part, implementer);
}

/// The list has the kernel's form, such as "0-3,8".
bool lists_cpu(const std::string& list, int cpu) {
  return std::ranges::any_of(split(list, ','), [&](const std::string& range) {
    const auto ends = split(range, '-');
    return !ends.empty() && parse_integer(ends.front()).value_or(INT64_MAX) <= cpu &&
           cpu <= parse_integer(ends.back()).value_or(-1);
  });
}

}  // namespace

std::string processor_name(const fs::path& root) {
  std::map<std::string, std::string> values;
  std::vector<std::string> arm_cores;
  for (const std::string& line : split(read_text(root / "proc/cpuinfo").value_or(""), '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key(trim(line.substr(0, colon)));
    values[key] = trim(line.substr(colon + 1));
    if (key == "CPU part") add_once(arm_cores, arm_core_name(values["CPU implementer"], values[key]));
  }
  // Only a Raspberry Pi's kernel has "Model". On Arm, "model name" is missing or names only the architecture.
  if (values.contains("Model")) return values["Model"];
  if (arm_cores.empty()) return values.contains("model name") ? values["model name"] : "unknown";
  std::string board = read_text(root / "sys/firmware/devicetree/base/model").value_or("");
  std::erase(board, '\0');
  return board.empty() ? list_in_words(arm_cores) : fmt::format("{} ({})", board, list_in_words(arm_cores));
}

std::optional<Cores> cores_of(const fs::path& root, const std::vector<int>& cpus) {
  // Intel's hybrid processors list their efficiency cores, and the others give each core a capacity.
  const auto atoms = read_text(root / "sys/devices/cpu_atom/cpus");
  std::map<std::string, double> capacities;  // A core goes by the list of its CPUs.
  for (const int cpu : cpus) {
    const fs::path folder = root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
    const auto siblings = read_text(folder / "topology/thread_siblings_list");
    if (!siblings) return std::nullopt;
    capacities[*siblings] =
        !atoms ? parse_number(trim(read_text(folder / "cpu_capacity").value_or(""))).value_or(1)
        : lists_cpu(std::string(trim(*atoms)), cpu) ? efficiency_capacity
                                                    : 1;
  }
  double best = 0;
  for (const auto& core : capacities) best = std::max(best, core.second);
  const auto is_efficient = [&](const auto& core) {
    return core.second < best && core.second <= efficiency_capacity * best;
  };
  return Cores{static_cast<int>(capacities.size()),
               static_cast<int>(std::ranges::count_if(capacities, is_efficient))};
}

}  // namespace bakeoff
