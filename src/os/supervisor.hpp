// The one place where the driver waits, and so the one place where it hears signals.
#pragma once

#include <functional>
#include <set>

#include "core/stopwatch.hpp"
#include "os/descriptor.hpp"
#include "os/guardian.hpp"

namespace bakeoff {

/// Children live in process groups of their own, which the terminal's Ctrl-C and Ctrl-Z do not reach. The
/// supervisor takes those signals in their place. They stay blocked until the driver exits, so that a second
/// Ctrl-C cannot cut the record short. Make one, before any thread.
class Supervisor {
 public:
  /// `on_idle` is called about once a second during a long wait.
  Supervisor(const fs::path& scratch, std::function<void()> on_idle);

  /// Sleeps until `descriptor` (if not -1) has the poll `events`, a child ends, or `seconds` pass; it may
  /// return sooner. Throws Interrupted on SIGINT, SIGTERM or SIGHUP. On Ctrl-Z it stops the running children
  /// too.
  void wait(int descriptor, short events, double seconds);
  /// Acts on signals that have arrived, without sleeping.
  void take_signals();

  /// How often the driver was stopped and continued. Whatever was being timed meanwhile is void.
  int suspensions() const { return suspensions_; }

 private:
  friend class Process;
  void suspend();

  Guardian guardian_;
  Descriptor signals_;
  std::function<void()> on_idle_;
  std::set<pid_t> running_groups_;
  int suspensions_ = 0;
};

/// A time limit that starts again after Ctrl-Z.
class Deadline {
 public:
  Deadline(const Supervisor& supervisor, double seconds)
      : supervisor_(&supervisor), seconds_(seconds), suspensions_(supervisor.suspensions()) {}

  double remaining_s() {
    if (suspensions_ != supervisor_->suspensions()) *this = Deadline(*supervisor_, seconds_);
    return seconds_ - watch_.seconds();
  }

 private:
  const Supervisor* supervisor_;
  double seconds_;
  int suspensions_;
  Stopwatch watch_;
};

}  // namespace bakeoff
