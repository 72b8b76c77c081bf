
#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/devices.hpp"
#include "results/decide/stages.hpp"

namespace bakeoff {
namespace {

using Warnings = std::vector<std::string>;

void warn_of_settings(const Record& record, Warnings& warnings) {
  const Machine& machine = record.machine;
  if (record.build == "debug")
    warnings.emplace_back(
        "This is a debug or sanitizer build of bakeoff, which slows short calls. Use a release build.");
  int threads = 0;
  for (const Row& row : record.results) threads = std::max(threads, row.threads);
  if (threads > machine.usable_cpus) {
    warnings.push_back(fmt::format(
        "{} threads share {} usable here, so they wait for each other. Use --threads {}.", threads,
        count_of(static_cast<std::uint64_t>(machine.usable_cpus), "CPU"), machine.usable_cpus));
  }
}

void warn_of_heat(const Machine& machine, const Conditions& conditions, Warnings& warnings) {
  if (conditions.temperature_c.value_or(0) >= 80) {
    warnings.push_back(
        fmt::format("A sensor read {:.0f} °C, where processors begin to slow down. Let the machine cool, or "
                    "improve its cooling.",
                    *conditions.temperature_c));
  }
  if (!conditions.board_throttle_flags && machine.cpu.starts_with("Raspberry Pi"))
    warnings.emplace_back(
        "Whether the board throttled its clock is unknown, because `vcgencmd get_throttled` did not answer. "
        "Install it, and join the group video.");
  const std::uint32_t flags = conditions.board_throttle_flags.value_or(0);
  const auto when = [&](std::uint32_t bits) {
    return (flags & bits) != 0 ? "during the race" : "before the race";
  };
  if ((flags & 0x10001) != 0)
    warnings.push_back(fmt::format(
        "The board was short of voltage {}, which slows it. Use a stronger power supply.", when(0x1)));
  if ((flags & 0xe000e) != 0)
    warnings.push_back(
        fmt::format("The board throttled its clock {}. Check its cooling and power supply.", when(0xe)));
}

/// Compares the first and last third of each winner's slices, and reports the largest change.
void warn_of_drift(const Record& record, Warnings& warnings) {
  double largest = std::log(1.15);
  std::string warning;
  for (const Row& row : record.results) {
    if (row.rank != Rank::best || row.slices.size() < 15) continue;
    std::vector<double> times_s;
    times_s.reserve(row.slices.size());
    for (const Slice& slice : row.slices) {
      // Photos differ by more than a machine drifts.
      times_s.push_back(row.pipeline.empty() ? slice.median_s() : stage_median_s(slice, "inference"));
    }
    const auto third = static_cast<std::ptrdiff_t>(times_s.size() / 3);
    const double early_s = median({times_s.begin(), times_s.begin() + third});
    const double late_s = median({times_s.end() - third, times_s.end()});
    if (std::abs(std::log(late_s / early_s)) <= largest) continue;
    largest = std::abs(std::log(late_s / early_s));
    warning = fmt::format(
        "The machine's speed drifted: {} took {} early in its race and {} late. Trust the ratios more than "
        "the times.",
        row.name, format_seconds(early_s), format_seconds(late_s));
  }
  if (!warning.empty()) warnings.push_back(warning);
}

}  // namespace

std::vector<std::string> load_warnings(const Record& record) {
  const Conditions& conditions = record.conditions;
  const int cpus = record.machine.allowed_cpus;
  Warnings warnings;
  if (conditions.other_load_cpus.value_or(0) > std::max(0.25, 0.05 * cpus)) {
    warnings.push_back(
        fmt::format("Other programs kept {:.1f} of {} CPUs busy during the race. Stop them and run again.",
                    *conditions.other_load_cpus, cpus));
  }
  if (conditions.steal_share.value_or(0) > 0.05) {
    warnings.push_back(
        fmt::format("The hypervisor took {:.0f}% of the CPU time for other guests. Use --effort thorough, or "
                    "a dedicated machine.",
                    *conditions.steal_share * 100));
  }
  if (conditions.throttled_share.value_or(0) > 0.01) {
    warnings.push_back(
        fmt::format("The container ran out of CPU quota in {:.0f}% of its periods. Use fewer threads, or "
                    "raise the quota.",
                    *conditions.throttled_share * 100));
  }
  return warnings;
}

std::vector<std::string> drift_warnings(const Record& record) {
  Warnings warnings;
  if (const auto& governor = record.machine.governor; governor && governor != "performance") {
    warnings.push_back(
        fmt::format("The CPU governor is \"{}\", so the clock speed follows the load. For steadier times: "
                    "sudo cpupower frequency-set -g performance",
                    *governor));
  }
  // A sustained turn is there to drift, and a server's latency follows its trace.
  const Pattern pattern = record.method.scenario.pattern;
  if (pattern != Pattern::sustained && pattern != Pattern::server) warn_of_drift(record, warnings);
  return warnings;
}

std::vector<std::string> warnings_for(const Record& record) {
  Warnings warnings;
  if (std::ranges::all_of(record.results, [](const Row& row) { return row.slices.empty(); })) return warnings;
  warn_of_settings(record, warnings);
  append(warnings, load_warnings(record));
  warn_of_heat(record.machine, record.conditions, warnings);
  warn_of_devices(record, warnings);
  append(warnings, drift_warnings(record));
  for (const Row& row : record.results) {
    if (row.rank == Rank::unresolved && row.versus_best && row.versus_best->load_dependent) {
      add_once(
          warnings,
          fmt::format("How {} ranks depends on the machine's load. Run again on a quiet machine.", row.name));
    }
  }
  for (const WorkloadRecord& workload : record.workloads) {
    if (!workload.interleaved && record.method.scenario.pattern != Pattern::sustained) {
      add_once(
          warnings,
          contains(record.gpus, std::optional(true), &Gpu::is_exclusive)
              ? "The GPU admits one process at a time, so the candidates took turns, which widens the "
                "intervals. To lift that: sudo nvidia-smi --compute-mode=DEFAULT"
              : "The candidates did not fit in memory together and took turns, which widens the intervals. "
                "Race fewer at once.");
    }
    if (workload.cut_short)
      add_once(warnings,
               "The time limit cut the race short, which widens the intervals. Raise --time-limit.");
  }
  return warnings;
}

}  // namespace bakeoff
