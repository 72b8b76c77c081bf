// These functions tell how much of a slice's time was lost to other programs. The counts are read before and
// after the worker's whole turn, so that reading them disturbs no timed call.
#pragma once

#include <algorithm>

#include "base/core/stopwatch.hpp"
#include "base/os/self.hpp"

namespace bakeoff {

/// These times are of one turn. The last two are summed over the worker's threads.
struct Turn {
  double wall_s = 0, cpu_s = 0;
  double waited_s = 0;  ///< They waited this long for a CPU that was not taken by one of themselves.

  bool was_preempted() const { return waited_s > 0.02 * wall_s; }

  /// Returns the share that calls back to back lost, if they took `calls_s` and `calls_cpu_s` of CPU time.
  double lost_share(double calls_s, double calls_cpu_s) const {
    if (!was_preempted()) return 0;
    // Alone, their work would have had as many CPUs as wanted to run. A call that sleeps lost at most the
    // waits.
    const double alone_s = std::max(calls_cpu_s * wall_s / (cpu_s + waited_s), calls_s - waited_s);
    return std::clamp(1 - alone_s / calls_s, 0.0, most_lost_share);
  }

  /// Returns the same for calls that took `busy_s` in all and were spread over the whole turn.
  double lost_share(double busy_s) const {
    return was_preempted() ? std::min(waited_s / std::max(busy_s, cpu_s + waited_s), most_lost_share) : 0;
  }

  static constexpr double most_lost_share = 0.999;
};

class TurnWatch {
 public:
  Turn so_far() const {
    const double wall_s = watch_.seconds(), cpu_s = process_cpu_s() - cpu_s_;
    const double others_s = static_cast<double>(allowed_cpus().size()) * wall_s - cpu_s;
    return {wall_s, cpu_s, std::max(0.0, std::min(process_waited_s() - waited_s_, others_s))};
  }

 private:
  double waited_s_ = process_waited_s(), cpu_s_ = process_cpu_s();
  Stopwatch watch_;
};

}  // namespace bakeoff
