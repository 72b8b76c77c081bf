// Elapsed wall time.
#pragma once

#include <chrono>
#include <utility>

namespace bakeoff {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// The seconds so far, after which it starts again.
  double lap() {
    const Clock::time_point began = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - began).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace bakeoff
