// The probe reads the machine's facts and counters from /proc and /sys. It never changes a setting.
#pragma once

#include "base/core/machine.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

/// Running totals and current readings, to be compared with later ones.
struct Counters {
  double wall_s = 0;
  double own_cpu_s = 0;  ///< The driver, and those of its children that have ended.
  std::optional<double> busy_s, steal_s, total_s, pressure_s;
  std::optional<double> periods, throttled_periods;
  std::optional<double> temperature_c;
};

Conditions conditions_between(const Counters& before, const Counters& after);

class Probe {
 public:
  /// `root` stands for "/", so that tests can supply the files.
  Probe(fs::path root, std::vector<int> allowed_cpus);

  Machine machine() const;
  Counters counters() const;
  /// Returns whether a Raspberry Pi's kernel has seen too low a voltage in the last two seconds.
  std::optional<bool> lacks_voltage() const;
  /// Returns what could be allocated now without swapping or passing a cgroup's limit.
  std::optional<std::uint64_t> available_bytes() const;

 private:
  std::optional<std::string> read(const fs::path& path) const;
  std::optional<double> read_number(const fs::path& path) const;
  /// This process's cgroup and its ancestors, for cgroup v2 and for v1's `controller`.
  std::vector<fs::path> cgroups(const std::string& controller) const;
  std::optional<double> quota_cpus() const;
  /// Returns the board's or the processor's name, or "unknown".
  std::string processor_name() const;
  /// Counts the physical cores that the allowed CPUs lie on, if the system tells.
  void count_cores(Machine& machine) const;

  fs::path root_;
  std::vector<int> allowed_cpus_;
};

}  // namespace bakeoff
