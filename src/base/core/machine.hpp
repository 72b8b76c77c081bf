// These types describe the machine and its state. An empty optional means "unknown".
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

struct Machine {
  std::string cpu = "unknown";
  std::string architecture;
  int word_bits = 0;
  std::vector<std::string> instruction_sets;  ///< Only the sets that matter to inference are listed.
  std::string os = "unknown";
  std::string kernel;
  int cpus = 0;          ///< The whole machine has this many.
  int allowed_cpus = 0;  ///< This process's CPU set has this many.
  std::optional<double> quota_cpus;
  int usable_cpus = 1;  ///< The CPU set, or the quota if that is less.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::string> governor;
  /// The CPU set lies on this many physical cores, and this many of those are efficiency cores.
  std::optional<int> cores, efficiency_cores;

  /// Runtimes gain little from a core's second thread, and a parallel loop waits for its slowest core.
  int default_threads() const {
    return std::min(usable_cpus, cores ? *cores - efficiency_cores.value_or(0) : usable_cpus);
  }
};

/// The machine's state over a stretch of time.
struct Conditions {
  std::optional<double> other_load_cpus;  ///< Other programs kept this many CPUs busy.
  std::optional<double> steal_share;      ///< The hypervisor gave this share of CPU time to others.
  std::optional<double> pressure_share;   ///< Some task waited for a CPU in this share of wall time.
  std::optional<double> throttled_share;  ///< The quota ran out in this share of its periods.
  std::optional<double> temperature_c;    ///< The hottest sensor, at the start or the end.
  /// The bits are those of a Raspberry Pi's `get_throttled`: 0 to 3 for this stretch, and 16 to 19 for
  /// before.
  std::optional<std::uint32_t> board_throttle_flags;
};

}  // namespace bakeoff
