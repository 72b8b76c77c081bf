#include "pipeline/race/racer.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/gpus.hpp"
#include "base/stats/summary.hpp"
#include "pipeline/catalog/routes.hpp"
#include "pipeline/race/traffic.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

std::optional<std::string> take(StringMap& facts, const std::string& key) {
  auto node = facts.extract(key);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

}  // namespace

Racer::Racer(WorkloadContext& workload, Candidate& candidate)
    : workload_(workload),
      engine_(workload.launcher.engine),
      candidate_(candidate),
      row_(candidate.row),
      log_(engine_.scratch.fresh("-" + row_.backend + ".log")),
      checker_(workload.checks, candidate) {}

template <typename Action>
void Racer::attempt(Action action) {
  if (!can_run()) return;
  try {
    action();
    return;
  } catch (const Fault& fault) {
    fault.mark(row_);
  } catch (const std::exception& error) {
    Fault{Status::failed, "start", error.what()}.mark(row_);
  }
  row_.slices.clear();
  worker_.reset();
}

/// A runtime that is wrong on the user's own file is a finding, which a copy must not hide. Nor is rounding a
/// slip that another route would avoid.
bool Racer::may_be_misconverted() const {
  return row_.status == Status::mismatch && !row_.setup.route.empty() &&
         !candidate_.conversion.routes.empty() &&
         (!candidate_.is_lowered() ||
          std::ranges::any_of(row_.agreement->outputs, &OutputAgreement::is_misshapen));
}

void Racer::qualify() {
  const Row untried = row_;
  std::optional<Candidate> first;  // It is set once the first route has failed.
  std::string last_word;
  const auto obstacle = workload_.launcher.try_routes(candidate_, [&] {
    first_launch();
    if (first) {
      if (row_.status == Status::mismatch) last_word = "ran a copy made by another route, but " + row_.reason;
      if (row_.status == Status::ok || row_.status == Status::timeout) return true;
    } else {
      if (!may_be_misconverted() && !may_be_the_files_fault(row_.status)) return true;
      if (row_.stage != "load" && row_.stage != "check") return true;
      first = candidate_;
    }
    worker_.reset();
    row_ = untried;
    return false;
  });
  if (!first) return;

  const bool was_wrong = first->row.status == Status::mismatch;
  if (!obstacle && row_.status == Status::ok) {
    row_.notes.insert(
        row_.notes.begin(),
        fmt::format("{} {}, so it took the route {}: {}", was_wrong ? "was wrong after" : "could not run",
                    untried.setup.route.empty() ? "the file as it is" : "its first conversion",
                    format_route(row_.setup.route), abridged(first->row.reason, 200)));
    row_.add_caution(row_.notes.front());
    return;
  }
  if (last_word.empty() && obstacle && !obstacle->empty())
    last_word = "no other route could be tried: " + abridged(*obstacle, 200);
  candidate_ = *first;
  if (was_wrong) {  // It is still timed, for information.
    row_ = untried;
    first_launch();
  }
  if (!last_word.empty()) row_.notes.push_back(last_word);
}

void Racer::first_launch() {
  attempt([&] {
    worker_.reset();
    const auto gpus = row_.device == "cpu" ? std::vector<Gpu>{} : read_gpus();
    const Stopwatch watch = engine_.stopwatch();
    worker_.emplace(engine_, candidate_, workload_.launcher.settings.timeout_s, log_).collect();
    row_.setup.start_s = watch.seconds();
    const Reply loaded = worker_->ask("load", candidate_.load).body;
    row_.setup.load_s = loaded.seconds;
    row_.stage_names = loaded.stage_names;
    read_back(loaded.facts);
    CheckPlan& checks = workload_.checks;
    if (!checks.reference) {
      row_.setup.first_call_s = worker_->answer(checker_.feed().call(0), false).body.seconds;
      // No other process can be asked for more samples later.
      Reference own = take_answers(*worker_, checks, checker_.feed(),
                                   {checks.budget.least_calls, workload_.effort.check_cap_s,
                                    checks.budget.task_samples > 0 ? SIZE_MAX : 0});
      own.name = row_.name;
      checks.reference = std::make_shared<const Reference>(std::move(own));
      is_reference_ = true;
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
    first_launch_s_ =
        watch.seconds() - checker_.unrepeated_s() - (row_.on_device ? workload_.device_warm_s : 0);
    check_placements();
    if (row_.on_device) weigh_on_device(gpus);
  });
}

void Racer::read_back(StringMap facts) {
  Effective& effective = row_.effective;
  effective.device = take(facts, "device");
  // An adapter knows only its setting. The step that lowered the model saw what runs.
  effective.precision = take(row_.facts, "precision");
  if (!effective.precision) effective.precision = take(facts, "precision");
  if (const auto threads = parse_integer(take(facts, "threads").value_or("")))
    effective.threads = static_cast<int>(*threads) * (candidate_.load.shares ? 1 : row_.concurrency);
  keep_facts(facts);
  if (effective.device.value_or(row_.device) != row_.device) {
    throw Fault{
        Status::unavailable, "load",
        fmt::format("{} was asked for, and the runtime fell back to {}", row_.device, *effective.device)};
  }
  if (row_.device != "cpu") {
    if (!effective.device)
      throw Fault{Status::unavailable, "load",
                  fmt::format("the runtime does not say that it runs on {}", row_.device)};
    meet_device(facts);
  }
  if (effective.precision != row_.precision && row_.precision != "fp32" && !row_.precision.empty() &&
      !row_.computed) {
    throw Fault{Status::unsupported, "load",
                fmt::format("{} was asked for, and the runtime {}", row_.precision,
                            effective.precision ? "computes in " + *effective.precision
                                                : "does not say that it uses it")};
  }
  if (effective.precision.value_or(row_.precision) != row_.precision && !row_.computed) {
    row_.add_caution(
        fmt::format("computes in {}, although {} was asked for", *effective.precision, row_.precision));
  }
  if (effective.threads.value_or(row_.threads) != row_.threads && row_.concurrency <= row_.threads) {
    row_.notes.push_back(
        fmt::format("uses {} of the {} threads asked for", *effective.threads, row_.threads));
  }
}

void Racer::keep_facts(StringMap facts) {
  for (const char* setting : {"device", "precision", "threads", "hardware", "uuid", "software", "placements"})
    facts.erase(setting);
  for (const auto& note : split(take(facts, "notes").value_or(""), '\n')) {
    if (!note.empty()) add_once(row_.notes, note);
  }
  for (const auto& [name, value] : facts) row_.facts[name] = value;
  if (auto computed = take(row_.facts, "computed")) row_.computed = std::move(computed);
}

void Racer::judge(const std::string& stage, const std::string& lead_in) {
  // A later call cannot redeem a candidate by enlarging the scale.
  if (row_.status == Status::mismatch) return;
  row_.agreement = checker_.result();
  if (candidate_.may_be_retrained && row_.agreement->gate == "labels" && !candidate_.is_lowered()) {
    row_.add_caution("answers otherwise than the first source, so it is judged by its accuracy alone");
  } else if (row_.agreement->gate != "numbers" && !candidate_.is_judged_by_task &&
             row_.agreement->verdict == Verdict::pass) {
    row_.add_caution(
        fmt::format("misses the limit on its numbers by less than a factor of {:g}, or only "
                    "in a selection of boxes, so it is judged by its task",
                    near_miss_factor));
  }
  if (row_.agreement->verdict != Verdict::fail) return;
  std::string reason = lead_in + row_.agreement->reason;
  if (stage == "recheck" && lead_in.empty())
    reason = "right at first, but after repeated calls " + reason +
             "; it may overwrite its inputs or keep state" +
             (row_.concurrency > 1 ? ", or calls at once may disturb each other" : "");
  Fault{Status::mismatch, stage, reason, engine_.keep_log(log_, reason)}.mark(row_);
}

void Racer::warm_up(bool is_first) {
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

void Racer::begin_launch() {
  attempt([&] {
    worker_.emplace(engine_, candidate_, workload_.launcher.settings.timeout_s, log_)
        .post("load", candidate_.load);
  });
}

void Racer::await_load() {
  attempt([&] { worker_->collect(); });
}

void Racer::get_ready() {
  attempt([&] {
    last_timed_.reset();
    checker_.check_again(*worker_);
    judge("check");
    warm_up(false);
  });
}

Slice Racer::traffic_slice(const Scenario& scenario, std::uint64_t seed, double lead_in_s) {
  TrafficRequest request = traffic_for(scenario, row_, {call_s_, workload_.most_slice_s}, seed);
  request.inputs = last_timed_.value();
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

Slice Racer::timed_slice(const SliceRequest& request) {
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

std::optional<Slice> Racer::slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) {
  std::optional<Slice> slice;
  attempt([&] {
    const double start_s = engine_.watch.seconds();
    last_timed_ = checker_.timed_call(turn);
    const SliceRequest request{*last_timed_, cpu, least_slice_calls(workload_.scenario), lead_in_s};
    if (workload_.scenario.pattern != Pattern::back_to_back) {
      slice = traffic_slice(workload_.scenario, seed, lead_in_s);
    } else {
      slice = row_.on_device ? device_slice(request) : timed_slice(request);
    }
    slice->start_s = start_s;
    slice->wall_s = engine_.watch.seconds() - start_s;
    if (row_.on_device) leave_device(*slice);
  });
  return slice;
}

std::optional<RateTrial> Racer::try_rate(double rate, std::uint64_t seed, double limit_s) {
  Scenario scenario{Pattern::server, Goal::p99, rate};
  std::vector<Slice> slices;
  std::size_t calls = 0;
  attempt([&] {
    // At a high rate the calls of a p99 take too short a time for a queue to build up.
    for (const Stopwatch watch = engine_.stopwatch();
         (calls < calls_for_p99 || watch.seconds() < 1) && watch.seconds() < limit_s;) {
      last_timed_ = checker_.timed_call(slices.size());
      calls += slices.emplace_back(traffic_slice(scenario, seed + slices.size())).samples_ns.size();
    }
  });
  if (calls < calls_for_p99) return std::nullopt;
  return rate_trial(slices, row_, workload_.scenario.p99_bound_s.value());
}

void Racer::finish() {
  attempt([&] {
    if (!worker_ || !last_timed_) return;
    for (auto lane = static_cast<std::size_t>(row_.concurrency); lane-- > 0;) {
      auto reply = worker_->last_outputs(lane);
      checker_.recheck(lane == 0 ? *last_timed_ : checker_.timed_call(*last_timed_ + lane),
                       std::move(reply.tensors));
      keep_facts(std::move(reply.body.facts));
    }
    row_.peak_bytes = std::max(row_.peak_bytes.value_or(0), worker_->peak_bytes());
    if (const auto violation = take(row_.facts, "violation"); violation && row_.status == Status::ok) {
      row_.agreement->verdict = Verdict::fail;
      row_.agreement->reason = *violation;
      Fault{Status::mismatch, "recheck", *violation}.mark(row_);
    }
    judge("recheck");
  });
  dismiss();
}

void Racer::dismiss() {
  attempt([&] {
    if (worker_ && candidate_.tears_down) worker_->ask("tear-down", UnloadRequest{});
  });
  worker_.reset();
}

}  // namespace bakeoff
