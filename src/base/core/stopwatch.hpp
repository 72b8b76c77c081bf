// A stopwatch measures elapsed wall time.
#pragma once

#include <chrono>
#include <utility>

namespace bakeoff {

/// This is the steady clock. Tests put a scripted one in its place.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual std::chrono::nanoseconds now() const { return std::chrono::steady_clock::now().time_since_epoch(); }
};
inline const Clock real_clock;

class Stopwatch {
 public:
  Stopwatch() = default;
  explicit Stopwatch(const Clock& clock) : clock_(&clock) {}

  double seconds() const { return std::chrono::duration<double>(clock_->now() - start_).count(); }
  /// Returns the seconds so far, and starts again.
  double lap() {
    const auto began = std::exchange(start_, clock_->now());
    return std::chrono::duration<double>(start_ - began).count();
  }

 private:
  const Clock* clock_ = &real_clock;
  std::chrono::nanoseconds start_ = clock_->now();
};

}  // namespace bakeoff
