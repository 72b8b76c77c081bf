// The Timer warms a model up and times its calls back to back. Tests script its clock, which is a parameter.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/os/self.hpp"

namespace bakeoff {

struct SystemClock {
  static std::int64_t now_ns() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  static double cpu_s() { return process_cpu_s(); }
  static void sleep_until_ns(std::int64_t time_ns) {
    if (time_ns > now_ns()) bakeoff::sleep_until_ns(time_ns);
  }
};

struct WarmUp {
  double call_s = 0;
  std::uint64_t calls = 0;
  bool steady = false;  ///< It is false if the cap came while the time was still falling.
};

/// `model.run()` is the call. If `model.spoils_inputs()`, they are restored before each, outside the clock.
template <typename Model, typename Clock = SystemClock>
class Timer {
 public:
  /// `call_s` is a first guess, from a call that has been made already.
  Timer(Model& model, double call_s, Clock clock = {})
      : model_(model), clock_(clock), call_ns_(call_s * 1e9) {
    samples_ns_.reserve(max_samples);
  }

  /// The first calls after idling for `rest_s`, each timed by itself.
  std::vector<std::int64_t> cold(double rest_s) {
    clock_.sleep_until_ns(clock_.now_ns() + std::llround(rest_s * 1e9));
    group_ = 1;
    sample();
    return samples_ns_;
  }

  /// Calls until two windows in a row are no faster than the best before them. A device raises its clock in
  /// steps with flat stretches between them, which `least_s` outlasts.
  WarmUp warm_up(double cap_s, double least_s = 0) {
    const std::int64_t start = clock_.now_ns();
    const auto spent_ns = [&] { return static_cast<double>(clock_.now_ns() - start); };
    WarmUp result;
    double best_ns = HUGE_VAL;
    bool falling = false;
    for (int flat_windows = 0; spent_ns() + call_ns_ <= cap_s * 1e9 || spent_ns() < least_s * 1e9;) {
      regroup();
      sample();
      result.calls += samples_ns_.size() * group_;
      const auto middle = samples_ns_.begin() + static_cast<std::ptrdiff_t>(samples_ns_.size() / 2);
      std::nth_element(samples_ns_.begin(), middle, samples_ns_.end());
      call_ns_ = static_cast<double>(*middle) / static_cast<double>(group_);
      flat_windows = call_ns_ < best_ns * 0.97 ? 0 : flat_windows + 1;
      falling = std::isfinite(best_ns) && call_ns_ < best_ns * 0.8;
      best_ns = std::min(best_ns, call_ns_);
      if (flat_windows >= 2 && result.calls >= min_warm_up_calls &&
          spent_ns() >= std::max(min_warm_up_ns, least_s * 1e9))
        break;
    }
    regroup();
    result.call_s = call_ns_ * 1e-9;
    result.steady = !falling;
    return result;
  }

  /// Re-warms what the other workers displaced, then times calls. Each sample covers `group()` calls.
  /// `single_calls` asks for at least so many, each timed by itself, as a tail needs.
  /// `rewarm_s` of calls come before all that.
  const std::vector<std::int64_t>& slice(std::size_t single_calls = 0, double rewarm_s = 0) {
    if (single_calls > 0) group_ = 1;
    for (const std::int64_t begin = clock_.now_ns();
         static_cast<double>(clock_.now_ns() - begin) + call_ns_ < rewarm_s * 1e9;) {
      model_.restore_inputs();
      model_.run();
    }
    const std::int64_t start = clock_.now_ns();
    for (std::int64_t calls = 0, spent = 0; static_cast<double>(spent) + call_ns_ <= max_rewarm_ns; ++calls) {
      if (calls >= rewarm_calls && spent >= min_rewarm_ns) break;
      model_.restore_inputs();
      model_.run();
      spent = clock_.now_ns() - start;
    }
    const double cpu_before_s = clock_.cpu_s();
    sample(single_calls);
    cpu_s_ = clock_.cpu_s() - cpu_before_s;
    return samples_ns_;
  }

  std::size_t group() const { return group_; }
  double slice_cpu_s() const { return cpu_s_; }

 private:
  static constexpr std::int64_t slice_ns = 5'000'000;
  static constexpr std::size_t max_samples = 256;
  /// Reading the clock takes about 25 ns, which is 1% of this.
  static constexpr double min_sample_ns = 2500;
  /// After a rival's slice, calls stay slow for about 4 ms however short they are, and for longer on some
  /// runtimes than on others. What a call too long for the cap loses by starting cold is small beside it.
  static constexpr std::int64_t min_rewarm_ns = 6'000'000;
  static constexpr std::int64_t rewarm_calls = 2;
  static constexpr double max_rewarm_ns = 30'000'000;
  static constexpr std::uint64_t min_warm_up_calls = 30;
  static constexpr double min_warm_up_ns = 20'000'000;

  void regroup() {
    group_ = model_.spoils_inputs()
                 ? 1
                 : static_cast<std::size_t>(std::ceil(min_sample_ns / std::max(call_ns_, 1.0)));
  }

  /// One clock reading ends a sample and starts the next.
  void sample(std::size_t least = 0) {
    samples_ns_.clear();
    const std::size_t group = group_;
    const std::int64_t start = clock_.now_ns();
    std::int64_t last = start;
    do {
      if (model_.restore_inputs()) last = clock_.now_ns();
      for (std::size_t call = 0; call < group; ++call) model_.run();
      const std::int64_t now = clock_.now_ns();
      samples_ns_.push_back(std::max<std::int64_t>(now - last, 1));
      last = now;
    } while ((last - start < slice_ns || samples_ns_.size() < least) && samples_ns_.size() < max_samples);
  }

  Model& model_;
  Clock clock_;
  double call_ns_;
  std::size_t group_ = 1;
  double cpu_s_ = 0;
  std::vector<std::int64_t> samples_ns_;
};

}  // namespace bakeoff
