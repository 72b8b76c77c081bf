// The supervisor is the one place where the driver waits, and so the one place where it hears signals.
#pragma once

#include <functional>
#include <set>

#include <vector>
#include "base/core/stopwatch.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/guardian.hpp"
#include "base/os/memory.hpp"

namespace bakeoff {

/// Children live in process groups of their own, which the terminal's Ctrl-C and Ctrl-Z do not reach. The
/// supervisor takes those signals in their place. They stay blocked until the driver exits, so that a second
/// Ctrl-C cannot cut the record short. Make one, before any thread.
class Supervisor {
 public:
  /// `on_idle` is called about once a second during a long wait.
  Supervisor(const fs::path& scratch, const Clock& clock, std::function<void()> on_idle);

  /// Sleeps until `descriptor` (if not -1) has the poll `events`, a child ends, or `seconds` pass; it may
  /// return sooner. Throws Interrupted on SIGINT, SIGTERM or SIGHUP. On Ctrl-Z it stops the running children
  /// too.
  void wait(int descriptor, short events, double seconds);
  /// Acts on signals that have arrived, without sleeping.
  void take_signals();

  /// Returns how often the driver was stopped and continued. Whatever was being timed meanwhile is void.
  int suspensions() const { return suspensions_; }
  /// Ends the largest running child if the run is past a given `memory_limit`.
  void enforce_memory_limit();
  /// Returns how many children it has ended to keep within `memory_limit`.
  std::size_t memory_kills() const { return ended_for_memory_.size(); }

  /// The driver and all its children count towards it. While it waits, the supervisor holds them to a given
  /// one.
  MemoryLimit memory_limit;

 private:
  friend class Process;
  friend class Deadline;
  void suspend();

  Guardian guardian_;
  Descriptor signals_;
  std::function<void()> on_idle_;
  std::set<pid_t> children_, running_groups_;
  std::vector<pid_t> ended_for_memory_;
  Stopwatch since_weighed_;
  const Clock& clock_;
  Stopwatch since_resumed_{clock_};
  int suspensions_ = 0;
};

/// A time limit that starts again after Ctrl-Z.
class Deadline {
 public:
  Deadline(const Supervisor& supervisor, double seconds)
      : supervisor_(&supervisor), seconds_(seconds), watch_(supervisor.clock_) {}

  double remaining_s() const {
    return seconds_ - std::min(watch_.seconds(), supervisor_->since_resumed_.seconds());
  }

 private:
  const Supervisor* supervisor_;
  double seconds_;
  Stopwatch watch_;
};

}  // namespace bakeoff
