// What is known about the machine and its state. An empty optional means "unknown".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

struct Machine {
  std::string cpu = "unknown";
  std::string architecture;
  int word_bits = 0;
  std::vector<std::string> instruction_sets;  ///< Those that matter to inference.
  std::string os = "unknown";
  std::string kernel;
  int cpus = 0;          ///< Of the whole machine.
  int allowed_cpus = 0;  ///< In this process's CPU set.
  std::optional<double> quota_cpus;
  int usable_cpus = 1;  ///< The CPU set, or the quota if that is less.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::string> governor;
};

/// The machine's state over a stretch of time.
struct Conditions {
  std::optional<double> other_load_cpus;  ///< CPUs kept busy by other programs.
  std::optional<double> steal_share;      ///< Of all CPU time, what the hypervisor gave to others.
  std::optional<double> pressure_share;   ///< Of wall time, when some task waited for a CPU.
  std::optional<double> throttled_share;  ///< Of the quota's periods, those in which it ran out.
  std::optional<double> temperature_c;    ///< The hottest sensor, at the start or the end.
  std::optional<std::uint32_t> board_throttle_flags;  ///< A Raspberry Pi's `get_throttled`.
};

}  // namespace bakeoff
