#include "base/os/probe.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <sstream>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// A core with at most this share of the best one's capacity is an efficiency core.
constexpr double efficiency_capacity = 0.7;

/// The rest of the first line that starts with `key` and a separator.
std::optional<std::string> field(const std::optional<std::string>& text, std::string_view key) {
  for (const auto& line : split(text.value_or(""), '\n')) {
    if (!line.starts_with(key)) continue;
    const auto start = line.find_first_not_of(" \t:=", key.size());
    if (start != std::string::npos && start > key.size()) return line.substr(start);
  }
  return std::nullopt;
}

std::vector<double> leading_numbers(const std::optional<std::string>& text) {
  std::vector<double> numbers;
  std::istringstream words(text.value_or(""));
  for (double number = 0; words >> number;) numbers.push_back(number);
  return numbers;
}

std::optional<double> first_number(const std::optional<std::string>& text) {
  const auto numbers = leading_numbers(text);
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

std::optional<double> growth(std::optional<double> before, std::optional<double> after) {
  return before && after ? std::optional(*after - *before) : std::nullopt;
}

std::optional<double> share(std::optional<double> part, std::optional<double> whole) {
  return part && whole && *whole > 0 ? std::optional(std::max(0.0, *part) / *whole) : std::nullopt;
}

void keep_least(std::optional<double>& least, double value) {
  least = std::min(least.value_or(value), value);
}

double cpu_seconds(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

std::vector<std::string> instruction_sets(const std::optional<std::string>& cpuinfo) {
  const auto flags = split(field(cpuinfo, "flags").value_or(field(cpuinfo, "Features").value_or("")), ' ');
  std::vector<std::string> sets;
  for (const char* name :
       {"sse4_2",      "avx",         "avx2",     "fma",      "avx_vnni", "avx512f", "avx512_vnni",
        "avx512_bf16", "avx512_fp16", "amx_int8", "amx_bf16", "neon",     "asimd",   "asimdhp",
        "asimddp",     "i8mm",        "bf16",     "sve",      "sve2",     "sme"}) {
    if (contains(flags, name)) sets.emplace_back(name);
  }
  return sets;
}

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
    return parse_integer(ends.front()).value_or(INT64_MAX) <= cpu &&
           cpu <= parse_integer(ends.back()).value_or(-1);
  });
}

}  // namespace

Conditions conditions_between(const Counters& before, const Counters& after) {
  const double wall_s = after.wall_s - before.wall_s;
  Conditions conditions;
  conditions.other_load_cpus =
      share(growth(after.own_cpu_s - before.own_cpu_s, growth(before.busy_s, after.busy_s)), wall_s);
  conditions.steal_share =
      share(growth(before.steal_s, after.steal_s), growth(before.total_s, after.total_s));
  conditions.pressure_share = share(growth(before.pressure_s, after.pressure_s), wall_s);
  conditions.throttled_share =
      share(growth(before.throttled_periods, after.throttled_periods), growth(before.periods, after.periods));
  conditions.temperature_c = std::max(before.temperature_c, after.temperature_c);
  return conditions;
}

Probe::Probe(fs::path root, std::vector<int> allowed_cpus)
    : root_(std::move(root)), allowed_cpus_(std::move(allowed_cpus)) {}

std::optional<std::string> Probe::read(const fs::path& path) const { return read_text(root_ / path); }
std::optional<double> Probe::read_number(const fs::path& path) const { return first_number(read(path)); }

std::vector<fs::path> Probe::cgroups(const std::string& controller) const {
  std::vector<fs::path> folders;
  for (const auto& line : split(read("proc/self/cgroup").value_or(""), '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() < 3) continue;
    if (!parts[1].empty() && !contains(split(parts[1], ','), controller)) continue;
    const fs::path mount = fs::path("sys/fs/cgroup") / (parts[1].empty() ? "" : controller);
    for (fs::path group = fs::path(parts[2]).relative_path(); !group.empty(); group = group.parent_path()) {
      folders.push_back(mount / group);
    }
    folders.push_back(mount);
  }
  return folders;
}

std::optional<double> Probe::quota_cpus() const {
  std::optional<double> least;
  for (const auto& group : cgroups("cpu")) {
    auto quota = leading_numbers(read(group / "cpu.max"));  // "max 100000" has no leading number.
    if (quota.size() != 2) {
      quota = {read_number(group / "cpu.cfs_quota_us").value_or(-1),
               read_number(group / "cpu.cfs_period_us").value_or(-1)};
    }
    if (quota[0] > 0 && quota[1] > 0) keep_least(least, quota[0] / quota[1]);
  }
  return least;
}

std::string Probe::processor_name() const {
  std::map<std::string, std::string> values;
  std::vector<std::string> arm_cores;
  for (const std::string& line : split(read("proc/cpuinfo").value_or(""), '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key(trim(line.substr(0, colon)));
    values[key] = trim(line.substr(colon + 1));
    if (key == "CPU part") add_once(arm_cores, arm_core_name(values["CPU implementer"], values[key]));
  }
  // Only a Raspberry Pi's kernel has "Model". On Arm, "model name" is missing or names only the architecture.
  if (values.contains("Model")) return values["Model"];
  if (arm_cores.empty()) return values.contains("model name") ? values["model name"] : "unknown";
  std::string board = read("sys/firmware/devicetree/base/model").value_or("");
  std::erase(board, '\0');
  return board.empty() ? list_in_words(arm_cores) : fmt::format("{} ({})", board, list_in_words(arm_cores));
}

void Probe::count_cores(Machine& machine) const {
  // Intel's hybrid processors list their efficiency cores, and the others give each core a capacity.
  const auto atoms = read("sys/devices/cpu_atom/cpus");
  std::map<std::string, double> capacities;  // A core goes by the list of its CPUs.
  for (const int cpu : allowed_cpus_) {
    const fs::path folder = fmt::format("sys/devices/system/cpu/cpu{}", cpu);
    const auto siblings = read(folder / "topology/thread_siblings_list");
    if (!siblings) return;
    capacities[*siblings] = !atoms                   ? read_number(folder / "cpu_capacity").value_or(1)
                            : lists_cpu(*atoms, cpu) ? efficiency_capacity
                                                     : 1;
  }
  double best = 0;
  for (const auto& core : capacities) best = std::max(best, core.second);
  const auto is_efficient = [&](const auto& core) {
    return core.second < best && core.second <= efficiency_capacity * best;
  };
  machine.cores = static_cast<int>(capacities.size());
  machine.efficiency_cores = static_cast<int>(std::ranges::count_if(capacities, is_efficient));
}

Machine Probe::machine() const {
  Machine machine;
  const auto cpuinfo = read("proc/cpuinfo");
  machine.cpu = processor_name();
  machine.instruction_sets = instruction_sets(cpuinfo);
  utsname system{};
  ::uname(&system);
  machine.architecture = system.machine;
  machine.kernel = std::string(system.sysname) + " " + system.release;
  machine.word_bits = static_cast<int>(sizeof(void*) * 8);
  machine.os = field(read("etc/os-release"), "PRETTY_NAME").value_or("unknown");
  std::erase(machine.os, '"');

  machine.allowed_cpus = static_cast<int>(allowed_cpus_.size());
  const auto listed = std::ranges::count_if(split(cpuinfo.value_or(""), '\n'),
                                            [](const auto& line) { return line.starts_with("processor"); });
  machine.cpus = std::max(machine.allowed_cpus, static_cast<int>(listed));
  count_cores(machine);
  machine.quota_cpus = quota_cpus();
  // Rounded down: a thread too many is throttled, which spoils every timing.
  machine.usable_cpus = std::clamp(static_cast<int>(machine.quota_cpus.value_or(machine.allowed_cpus)), 1,
                                   machine.allowed_cpus);
  if (const auto kib = first_number(field(read("proc/meminfo"), "MemTotal")))
    machine.memory_bytes = static_cast<std::uint64_t>(*kib * 1024);
  if (const auto governor = read("sys/devices/system/cpu/cpu" + std::to_string(allowed_cpus_.front()) +
                                 "/cpufreq/scaling_governor")) {
    machine.governor = trim(*governor);
  }
  return machine;
}

Counters Probe::counters() const {
  Counters counters;
  counters.wall_s =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  counters.own_cpu_s = cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN);

  const auto stat = read("proc/stat");
  const double tick_s = 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK));
  for (const int cpu : allowed_cpus_) {
    // user, nice, system, idle, iowait, irq, softirq, steal; see proc_stat(5).
    const auto ticks = leading_numbers(field(stat, "cpu" + std::to_string(cpu)));
    if (ticks.size() < 8) continue;
    const double busy = ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6];
    counters.busy_s = counters.busy_s.value_or(0) + busy * tick_s;
    counters.steal_s = counters.steal_s.value_or(0) + ticks[7] * tick_s;
    counters.total_s = counters.total_s.value_or(0) + (busy + ticks[3] + ticks[4] + ticks[7]) * tick_s;
  }
  if (const auto some = field(read("proc/pressure/cpu"), "some")) {
    if (const auto total_us = parse_number(split(*some, '=').back())) counters.pressure_s = *total_us * 1e-6;
  }
  for (const auto& group : cgroups("cpu")) {
    const auto cpu_stat = read(group / "cpu.stat");
    if (first_number(field(cpu_stat, "nr_periods")).value_or(0) == 0) continue;
    counters.periods = first_number(field(cpu_stat, "nr_periods"));
    counters.throttled_periods = first_number(field(cpu_stat, "nr_throttled"));
    break;
  }
  for (const auto& zone : glob(root_ / "sys/class/thermal/thermal_zone*", std::nothrow)) {
    if (const auto millidegrees = first_number(read_text(zone / "temp"))) {
      counters.temperature_c = std::max(counters.temperature_c, std::optional(*millidegrees / 1000));
    }
  }
  return counters;
}

std::optional<bool> Probe::lacks_voltage() const {
  for (const auto& sensor : glob(root_ / "sys/class/hwmon/hwmon*", std::nothrow)) {
    if (trim(read_text(sensor / "name").value_or("")) != "rpi_volt") continue;
    if (const auto alarm = first_number(read_text(sensor / "in0_lcrit_alarm"))) return *alarm != 0;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Probe::available_bytes() const {
  std::optional<double> least;
  if (const auto kib = first_number(field(read("proc/meminfo"), "MemAvailable"))) least = *kib * 1024;
  for (const auto& group : cgroups("memory")) {
    // The page cache counts as used, but is given up on demand. Only swap can take shared memory.
    const auto stat = read(group / "memory.stat");
    const bool is_v1 = field(stat, "total_rss").has_value();
    const double used = first_number(field(stat, is_v1 ? "total_rss" : "anon")).value_or(0) +
                        first_number(field(stat, is_v1 ? "total_shmem" : "shmem")).value_or(0);
    // Past memory.high, processes are throttled.
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (const auto limit = read_number(group / name)) keep_least(least, std::max(0.0, *limit - used));
    }
  }
  return least ? std::optional(static_cast<std::uint64_t>(*least)) : std::nullopt;
}

}  // namespace bakeoff
