// Traffic times calls that follow a schedule or run side by side. Tests can script its clock.
#pragma once

#include <atomic>
#include <mutex>

#include "base/core/lists.hpp"
#include "base/core/random.hpp"
#include "worker/protocol/protocol.hpp"
#include "worker/timing/timing.hpp"

namespace bakeoff {

/// One slice. Each lane calls `warm` with its own model, and once all have, `drive`; all on their own
/// threads.
template <typename Clock = SystemClock>
class Traffic {
 public:
  Traffic(const TrafficRequest& request, std::size_t lanes, Clock clock = {})
      : request_(request), clock_(clock), lanes_(lanes), unfinished_(lanes), trace_(request.seed) {
    for (Lane& lane : lanes_) lane.samples_ns.reserve(max_window_samples);
  }

  /// Restores what rivals displaced. A paced model gets one call, after which it may fall asleep as it would.
  template <typename Model>
  void warm(Model& model) {
    if (request_.is_continued || request_.rate == 0) return;
    do {
      model.restore_inputs();
      model.run();
      ++all_calls_;
    } while (request_.is_poisson && clock_.now_ns() - made_ns_ < rewarm_ns);
  }

  template <typename Model>
  void drive(Model& model, std::size_t lane) {
    std::call_once(begun_, [&] { begin(); });
    if (request_.rate == 0) return saturate(model, lanes_[lane]);
    while (const auto call = next_call()) {
      model.restore_inputs();
      const std::int64_t free_ns = clock_.now_ns();
      clock_.sleep_until_ns(call->due_ns);
      // A paced call is timed by itself. A server's client has been waiting since it was due.
      const std::int64_t start_ns = request_.is_poisson ? call->due_ns : clock_.now_ns();
      model.run();
      const std::int64_t end_ns = clock_.now_ns();
      const std::scoped_lock lock(mutex_);
      reply_.samples_ns[call->index] = std::max<std::int64_t>(1, end_ns - start_ns);
      reply_.busy_ns[call->index] = std::max<std::int64_t>(1, end_ns - std::max(free_ns, call->due_ns));
    }
  }

  Reply finish() {
    for (const Lane& lane : lanes_) {
      append(reply_.samples_ns, lane.samples_ns);
      reply_.completed += lane.completed;
    }
    if (!request_.is_poisson) reply_.arrivals_ns = reply_.busy_ns = {};
    reply_.calls = 1;
    reply_.seconds = (clock_.cpu_s() - cpu_before_s_) * static_cast<double>(reply_.samples_ns.size()) /
                     static_cast<double>(all_calls_);
    return std::move(reply_);
  }

 private:
  static constexpr std::int64_t rewarm_ns = 6'000'000;
  static constexpr std::size_t max_window_samples = 256, max_scheduled_calls = 65'536;

  struct alignas(64) Lane {
    std::vector<std::int64_t> samples_ns;
    double completed = 0;
  };
  struct Call {
    std::size_t index;
    std::int64_t due_ns;
  };

  void begin() {
    // A paced slice's first gap runs from the start of the call that warmed it.
    origin_ns_ = request_.rate > 0 && !request_.is_poisson ? made_ns_ : clock_.now_ns();
    if (request_.rate > 0 && !request_.is_poisson) {  // Each counted call then has one gap's spinning.
      cpu_before_s_ = clock_.cpu_s();
      all_calls_ = 0;
    }
    if (request_.rate == 0) origin_ns_ += std::llround(request_.lead_s * 1e9);
    end_ns_ = origin_ns_ + std::llround(request_.window_s * 1e9);
    if (request_.rate > 0) draw_arrival();
    if (request_.is_poisson) arrival_s_ = std::min(arrival_s_, request_.window_s);
  }

  void draw_arrival() {
    arrival_s_ += (request_.is_poisson ? -std::log1p(-trace_.uniform()) : 1) / request_.rate;
  }
  std::int64_t due_ns() const { return origin_ns_ + std::llround(arrival_s_ * 1e9); }

  Call admit() {
    const Call call{reply_.samples_ns.size(), due_ns()};
    reply_.arrivals_ns.push_back(call.due_ns - origin_ns_);
    reply_.samples_ns.push_back(0);
    reply_.busy_ns.push_back(0);
    draw_arrival();
    return call;
  }

  /// A server's slice goes on until its queue is empty, so that a backlog is never forgiven and the next
  /// slice may begin with none. If it cannot keep up, those still waiting at the end count with their wait so
  /// far.
  std::optional<Call> next_call() {
    const std::scoped_lock lock(mutex_);
    const std::int64_t now_ns = clock_.now_ns();
    const std::size_t calls = reply_.samples_ns.size();
    const bool has_backlog = request_.is_poisson && due_ns() <= now_ns;
    if (is_over_ || (calls >= request_.calls && !has_backlog) || calls >= max_scheduled_calls ||
        (calls > 0 && std::max(now_ns, request_.is_poisson ? due_ns() : 0) >= end_ns_)) {
      while (!is_over_ && has_backlog && due_ns() < now_ns &&
             reply_.samples_ns.size() < max_scheduled_calls) {
        const Call waiting = admit();
        reply_.samples_ns.back() = now_ns - waiting.due_ns;
      }
      is_over_ = true;
      return std::nullopt;
    }
    ++all_calls_;
    return admit();
  }

  /// A call counts by the share of it that lies in the window. No lane rests until all have passed its end.
  template <typename Model>
  void saturate(Model& model, Lane& lane) {
    Random random(request_.seed);
    std::size_t calls = 0, seen = 0;
    try {
      for (std::int64_t start_ns = clock_.now_ns(); start_ns < end_ns_ || seen == 0; ++calls) {
        if (model.restore_inputs()) start_ns = clock_.now_ns();
        model.run();
        const std::int64_t now_ns = std::max(clock_.now_ns(), start_ns + 1);
        if (now_ns > origin_ns_) {
          const std::int64_t within_ns = std::min(now_ns, end_ns_) - std::max(start_ns, origin_ns_);
          lane.completed += static_cast<double>(std::max<std::int64_t>(0, within_ns)) /
                            static_cast<double>(now_ns - start_ns);
          // Reservoir sampling: every call is as likely to be kept.
          if (++seen <= max_window_samples) {
            lane.samples_ns.push_back(now_ns - start_ns);
          } else if (const std::size_t place = random.below(seen); place < max_window_samples) {
            lane.samples_ns[place] = now_ns - start_ns;
          }
        }
        start_ns = now_ns;
      }
    } catch (...) {
      --unfinished_;
      throw;
    }
    for (--unfinished_; unfinished_ > 0; ++calls) {
      model.restore_inputs();
      model.run();
    }
    all_calls_ += calls;
  }

  TrafficRequest request_;
  Clock clock_;
  const std::int64_t made_ns_ = clock_.now_ns();
  double cpu_before_s_ = clock_.cpu_s();
  std::vector<Lane> lanes_;
  std::atomic<std::size_t> unfinished_, all_calls_{0};
  std::once_flag begun_;
  std::int64_t origin_ns_ = 0, end_ns_ = 0;

  std::mutex mutex_;  ///< It guards all members below.
  Random trace_;
  double arrival_s_ = 0;
  bool is_over_ = false;
  Reply reply_;
};

}  // namespace bakeoff
