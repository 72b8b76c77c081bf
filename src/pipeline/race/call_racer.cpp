#include "pipeline/race/call_racer.hpp"

#include "base/core/text.hpp"
#include "base/stats/summary.hpp"
#include "pipeline/judge/reference.hpp"
#include "pipeline/race/traffic.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {

double CallRacer::check_first() {
  CheckPlan& checks = workload_.checks;
  if (!checks.reference) {
    row_.setup.first_call_s = worker_->answer(checker_.feed().call(0), false).body.seconds;
    // No other process can be asked for more samples later.
    Reference own = take_answers(*worker_, checks, checker_.feed(),
                                 {checks.budget.least_calls, workload_.effort.check_cap_s,
                                  checks.budget.task_samples > 0 ? SIZE_MAX : 0});
    become_reference(std::move(own));
  }
  checker_ = AnswerChecker(checks, candidate_);
  checker_.check(*worker_, workload_.effort.check_cap_s);
  row_.stage_names = checker_.stage_names().value_or(row_.stage_names);
  row_.changed = checker_.changed();
  row_.setup.first_call_s = row_.setup.first_call_s.value_or(checker_.first_call_s());
  row_.accuracy = checker_.accuracy();
  row_.sketch = checker_.sketches().first();
  row_.longer_sketches = checker_.sketches().longer();
  candidate_.worst_call = checker_.worst_call();
  judge("check");
  warm_up(true);
  const Stopwatch placing = engine_.stopwatch();
  check_placements();
  return checker_.unrepeated_s() + (row_.on_device ? workload_.device_warm_s + placing.seconds() : 0);
}

void CallRacer::check_again() {
  checker_.check_again(*worker_);
  judge("check");
  warm_up(false);
}

void CallRacer::check_last() {
  for (auto lane = static_cast<std::size_t>(row_.concurrency); lane-- > 0;) {
    auto reply = worker_->last_outputs(lane);
    checker_.recheck(lane == 0 ? last_timed_ : checker_.timed_call(last_timed_ + lane),
                     std::move(reply.tensors));
    keep_facts(std::move(reply.body.facts));
  }
}

Agreement CallRacer::agreement() {
  Agreement agreement = checker_.result();
  if (candidate_.may_be_retrained && agreement.gate == "labels" && !candidate_.is_lowered()) {
    row_.add_caution("answers otherwise than the first source, so it is judged by its accuracy alone");
  } else if (agreement.gate != "numbers" && !candidate_.is_judged_by_task &&
             agreement.verdict == Verdict::pass) {
    row_.add_caution(
        fmt::format("misses the limit on its numbers by less than a factor of {:g}, or only "
                    "in a selection of boxes, so it is judged by its task",
                    near_miss_factor));
  }
  return agreement;
}

void CallRacer::warm_up(bool is_first) {
  WarmUpRequest request{std::min(workload_.effort.warm_up_cap_s, workload_.launcher.settings.timeout_s / 2),
                        warming_s()};
  if (is_first && row_.on_device) request.least_s = request.rest_s = workload_.device_warm_s;
  const Reply reply = worker_->ask("warm-up", request).body;
  if (row_.on_device) engine_.devices.note_busy(row_.device);
  // With photos, its calls would include their decoding.
  if (!reply.samples_ns.empty() && row_.pipeline.empty())
    row_.on_device->cold_s = median({reply.samples_ns.begin(), reply.samples_ns.end()}) * 1e-9;
  call_s_ = reply.seconds;
  busy_cpus_ = std::min<double>(reply.busy_cpus * row_.concurrency, engine_.machine.usable_cpus);
  if (!reply.steady)
    add_once(row_.notes, "was still speeding up when its warm-up ended; a higher --effort waits longer");
  row_.peak_bytes = std::max(row_.peak_bytes.value_or(0), worker_->peak_bytes());
}

Slice CallRacer::traffic_slice(const Scenario& scenario, std::uint64_t seed, double lead_in_s) {
  TrafficRequest request = traffic_for(scenario, row_, call_s_, workload_.most_slice_s, seed);
  request.inputs = last_timed_;
  request.lead_s = std::max(request.lead_s, lead_in_s);
  Reply reply = worker_->slice(request);
  SliceTraffic traffic{request.rate, request.rate > 0 ? 0 : request.window_s, reply.completed,
                       std::move(reply.arrivals_ns), std::move(reply.busy_ns)};
  if (workload_.scenario.pattern == Pattern::sustained) {
    traffic.temperature_c = engine_.probe.counters().temperature_c;
    traffic.board_throttle_flags = engine_.board.read();
  }
  return {.cpu_s = reply.seconds,
          .samples_ns = std::move(reply.samples_ns),
          .call = request.inputs,
          .traffic = std::move(traffic),
          .preempted_share = reply.preempted_share};
}

Slice CallRacer::timed_slice(const SliceRequest& request) {
  Reply reply =
      worker_->slice(request, candidate_.load.pipeline ? checker_.feed().call(request.inputs) : Tensors{});
  return {.cpu = reply.cpu,
          .group = reply.calls,
          .cpu_s = reply.seconds,
          .samples_ns = std::move(reply.samples_ns),
          .call = request.inputs,
          .stages_ns = std::move(reply.stages_ns),
          .preempted_share = reply.preempted_share};
}

/// A figure counts only if the calls behind it answer rightly too.
void CallRacer::check_placements() {
  for (const TensorPlace placement : placements_) {
    const std::size_t call = checker_.timed_call(static_cast<std::size_t>(placement));
    timed_slice({.inputs = call, .placement = placement});
    checker_.recheck(call, worker_->last_outputs(0).tensors);
    judge("recheck",
          fmt::format("right from ordinary memory, but with its tensors {} ",
                      placement == TensorPlace::pinned ? "in pinned memory" : "left on the device"));
  }
}

/// The ranked calls come last, on the warmest device, and leave their outputs to be checked.
Slice CallRacer::device_slice(SliceRequest request) {
  SliceOnDevice own;
  request.rewarm_s = std::max(request.rewarm_s, warming_s());
  for (const TensorPlace placement : placements_) {
    request.placement = placement;
    Slice side = timed_slice(request);
    (placement == TensorPlace::pinned ? own.pinned_ns : own.resident_ns) =
        std::move(side.stages_ns.empty() ? side.samples_ns : side.stages_ns.at("inference"));
    request.rewarm_s = 0;
  }
  request.placement = TensorPlace::pageable;
  Slice slice = timed_slice(request);
  slice.on_device = std::move(own);
  return slice;
}

Slice CallRacer::begin_slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) {
  last_timed_ = checker_.timed_call(turn);
  if (workload_.scenario.pattern != Pattern::back_to_back)
    return traffic_slice(workload_.scenario, seed, lead_in_s);
  const SliceRequest request{last_timed_, cpu, least_slice_calls(workload_.scenario), lead_in_s};
  return row_.on_device ? device_slice(request) : timed_slice(request);
}

std::optional<RateTrial> CallRacer::try_rate(double rate, std::uint64_t seed, double limit_s) {
  Scenario scenario{Pattern::server, Goal::p99, rate};
  std::vector<Slice> slices;
  std::size_t calls = 0;
  attempt([&] {
    // At a high rate the calls of a p99 take too short a time for a queue to build up.
    for (const Stopwatch watch = engine_.stopwatch();
         (calls < calls_for_p99 || watch.seconds() < 1) && watch.seconds() < limit_s;) {
      last_timed_ = checker_.timed_call(slices.size());
      has_timed_ = true;
      calls += slices.emplace_back(traffic_slice(scenario, seed + slices.size())).samples_ns.size();
    }
  });
  if (calls < calls_for_p99) return std::nullopt;
  return rate_trial(slices, row_, workload_.scenario.p99_bound_s.value());
}

}  // namespace bakeoff
