#include "engine/entrant.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/routes.hpp"
#include "engine/traffic.hpp"
#include "os/gpus.hpp"
#include "stats/summary.hpp"

namespace bakeoff {
namespace {

std::optional<std::string> take(Settings& facts, const std::string& key) {
  auto node = facts.extract(key);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

/// A function chooses its own threads, so its last slice's CPU time has to tell.
bool has_one_thread(const Row& row) {
  if (row.function.empty() || row.slices.empty()) return row.threads == 1;
  const Slice& last = row.slices.back();
  return last.cpu_s <
         1.2e-9 * static_cast<double>(std::reduce(last.samples_ns.begin(), last.samples_ns.end()));
}

}  // namespace

Entrant::Entrant(Course& course, Candidate& candidate, Row& row)
    : course_(course),
      candidate_(candidate),
      row_(row),
      log_(course.launcher.context.scratch.fresh("-" + row.backend + ".log")),
      exam_(course.paper, candidate) {}

template <typename Action>
void Entrant::attempt(Action action) {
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

void Entrant::qualify() {
  const Row untried = row_;
  first_launch();
  // A runtime that is wrong on the user's own file is a finding, which a copy must not hide.
  // Nor is rounding a slip that another route would avoid.
  const bool may_be_misconverted =
      row_.status == Status::mismatch && !row_.setup.route.empty() && !candidate_.order.routes.empty() &&
      (!candidate_.is_lowered() ||
       std::ranges::any_of(row_.agreement->outputs, &OutputAgreement::is_misshapen));
  if (!may_be_misconverted && !may_be_the_files_fault(row_.status)) return;
  if (row_.stage != "load" && row_.stage != "check") return;
  const Row first = row_;
  const Candidate first_candidate = candidate_;
  std::string last_word;
  if (try_other_routes(untried, last_word)) {
    const bool as_it_is = first.setup.route.empty();
    row_.notes.insert(row_.notes.begin(),
                      fmt::format("{} {}, so it took the route {}: {}",
                                  may_be_misconverted ? "was wrong after" : "could not run",
                                  as_it_is ? "the file as it is" : "its first conversion",
                                  format_route(row_.setup.route), abridged(first.reason, 200)));
    return;
  }
  row_ = first;
  if (may_be_misconverted) {  // It is still timed, for information.
    row_ = untried;
    candidate_ = first_candidate;
    first_launch();
  }
  if (!last_word.empty()) row_.notes.push_back(last_word);
}

bool Entrant::try_other_routes(const Row& untried, std::string& last_word) {
  do {
    worker_.reset();
    row_ = untried;
    if (const auto obstacle = course_.preparer.reroute(candidate_, &row_)) {
      if (!obstacle->empty() && last_word.empty())
        last_word = "no other route could be tried: " + abridged(*obstacle, 200);
      return false;
    }
    first_launch();
    if (row_.status == Status::mismatch) last_word = "ran a copy made by another route, but " + row_.reason;
  } while (row_.status != Status::ok && row_.status != Status::timeout);
  return row_.status == Status::ok;
}

void Entrant::first_launch() {
  attempt([&] {
    worker_.reset();
    const auto gpus = row_.device == "cpu" ? std::vector<Gpu>{} : read_gpus();
    const Stopwatch watch;
    worker_.emplace(course_.launcher, candidate_, log_).collect();
    row_.setup.start_s = watch.seconds();
    const Reply loaded = worker_->ask("load", candidate_.load).body;
    row_.setup.load_s = loaded.seconds;
    read_back(loaded.facts);
    Paper& paper = course_.paper;
    if (!paper.reference) {
      row_.setup.first_call_s = worker_->answer(exam_.feed().call(0), false).body.seconds;
      paper.reference = take_answers(*worker_, exam_.feed(), paper.fresh_check,
                                     {paper.ration.least_calls, course_.effort.check_cap_s});
      paper.reference->name = row_.name;
      is_reference_ = true;
    }
    exam_ = Exam(paper, candidate_);
    const Stopwatch sitting;
    exam_.sit(*worker_, course_.effort.check_cap_s);
    const double unrepeated_s =
        candidate_.is_judged_by_task ? sitting.seconds() : exam_.accuracy().value_or(Accuracy{}).wall_s;
    row_.setup.first_call_s = row_.setup.first_call_s.value_or(exam_.first_call_s());
    row_.accuracy = exam_.accuracy();
    row_.sketch = exam_.sketches().first();
    row_.longer_sketches = exam_.sketches().longer();
    candidate_.worst_call = exam_.worst_call();
    judge("check");
    warm_up(true);
    first_launch_s_ = watch.seconds() - unrepeated_s - (row_.on_device ? course_.device_warm_s : 0);
    check_placements();
    if (row_.on_device) weigh_on_device(gpus);
  });
}

void Entrant::read_back(Settings facts) {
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
  if (effective.precision != row_.precision && row_.precision != "fp32" && !row_.computed) {
    throw Fault{Status::unsupported, "load",
                fmt::format("{} was asked for, and the runtime {}", row_.precision,
                            effective.precision ? "computes in " + *effective.precision
                                                : "does not say that it uses it")};
  }
  if (effective.precision.value_or(row_.precision) != row_.precision && !row_.computed) {
    row_.notes.push_back(
        fmt::format("computes in {}, although {} was asked for", *effective.precision, row_.precision));
  }
  if (effective.threads.value_or(row_.threads) != row_.threads && row_.concurrency <= row_.threads) {
    row_.notes.push_back(
        fmt::format("uses {} of the {} threads asked for", *effective.threads, row_.threads));
  }
}

void Entrant::keep_facts(Settings facts) {
  for (const char* setting : {"device", "precision", "threads", "hardware", "uuid", "software", "placements"})
    facts.erase(setting);
  for (const auto& note : split(take(facts, "notes").value_or(""), '\n')) {
    if (!note.empty()) add_once(row_.notes, note);
  }
  for (const auto& [name, value] : facts) row_.facts[name] = value;
  if (auto computed = take(row_.facts, "computed")) row_.computed = std::move(computed);
}

void Entrant::judge(const std::string& stage, const std::string& lead_in) {
  // A later call cannot redeem a candidate by enlarging the scale.
  if (row_.status == Status::mismatch) return;
  row_.agreement = exam_.result();
  if (row_.agreement->verdict != Verdict::fail) return;
  std::string reason = lead_in + row_.agreement->reason;
  if (stage == "recheck" && lead_in.empty())
    reason = "right at first, but after repeated calls " + reason +
             "; it may overwrite its inputs or keep state" +
             (row_.concurrency > 1 ? ", or calls at once may disturb each other" : "");
  Fault{Status::mismatch, stage, reason, course_.launcher.context.keep_log(log_, reason)}.mark(row_);
}

void Entrant::warm_up(bool is_first) {
  WarmUpRequest request{std::min(course_.effort.warm_up_cap_s, course_.launcher.timeout_s / 2), warming_s()};
  if (is_first && row_.on_device) request.least_s = request.rest_s = course_.device_warm_s;
  const Reply reply = worker_->ask("warm-up", request).body;
  if (row_.on_device) course_.launcher.context.devices.note_busy(row_.device);
  // With photos, its calls would include their decoding.
  if (!reply.samples_ns.empty() && row_.pipeline.empty())
    row_.on_device->cold_s = median({reply.samples_ns.begin(), reply.samples_ns.end()}) * 1e-9;
  call_s_ = reply.seconds;
  if (!reply.steady)
    add_once(row_.notes, "was still speeding up when its warm-up ended; a higher --effort waits longer");
  row_.peak_bytes = std::max(row_.peak_bytes.value_or(0), worker_->peak_bytes());
}

void Entrant::begin_launch() {
  attempt([&] { worker_.emplace(course_.launcher, candidate_, log_).post("load", candidate_.load); });
}

void Entrant::await_load() {
  attempt([&] { worker_->collect(); });
}

void Entrant::get_ready() {
  attempt([&] {
    last_timed_.reset();
    exam_.resit(*worker_);
    judge("check");
    warm_up(false);
  });
}

Slice Entrant::traffic_slice(std::uint64_t seed) {
  TrafficRequest request = traffic_for(course_.scenario, row_, call_s_, seed);
  request.inputs = last_timed_.value();
  Reply reply = worker_->slice(request);
  SliceTraffic traffic{request.rate, request.rate > 0 ? 0 : request.window_s, reply.completed,
                       std::move(reply.arrivals_ns), std::move(reply.busy_ns)};
  if (course_.scenario.pattern == Pattern::sustained) {
    const Counters counters = course_.launcher.context.probe.counters();
    traffic.temperature_c = counters.temperature_c;
    traffic.board_throttle_flags = counters.board_throttle_flags;
  }
  return {.cpu_s = reply.seconds,
          .samples_ns = std::move(reply.samples_ns),
          .call = request.inputs,
          .traffic = std::move(traffic)};
}

Slice Entrant::timed_slice(const SliceRequest& request) {
  Reply reply =
      worker_->slice(request, candidate_.load.pipeline ? exam_.feed().call(request.inputs) : Tensors{});
  return {.cpu = reply.cpu,
          .group = reply.calls,
          .cpu_s = reply.seconds,
          .samples_ns = std::move(reply.samples_ns),
          .call = request.inputs,
          .stages_ns = std::move(reply.stages_ns)};
}

std::optional<Slice> Entrant::slice(std::size_t turn, int cpu, std::uint64_t seed) {
  std::optional<Slice> slice;
  attempt([&] {
    const double start_s = course_.launcher.context.watch.seconds();
    last_timed_ = exam_.timed_call(turn);
    // With a thread pool, the caller might be moved onto one of its own threads.
    const SliceRequest request{*last_timed_, has_one_thread(row_) ? cpu : -1,
                               least_slice_calls(course_.scenario)};
    if (course_.scenario.pattern != Pattern::back_to_back) {
      slice = traffic_slice(seed);
    } else {
      slice = row_.on_device ? device_slice(request) : timed_slice(request);
    }
    slice->start_s = start_s;
    slice->wall_s = course_.launcher.context.watch.seconds() - start_s;
    if (row_.on_device) leave_device(*slice);
  });
  return slice;
}

void Entrant::finish() {
  attempt([&] {
    if (!worker_ || !last_timed_) return;
    for (auto lane = static_cast<std::size_t>(row_.concurrency); lane-- > 0;) {
      auto reply = worker_->last_outputs(lane);
      exam_.recheck(lane == 0 ? *last_timed_ : exam_.timed_call(*last_timed_ + lane),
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

void Entrant::dismiss() {
  attempt([&] {
    if (worker_ && candidate_.tears_down) worker_->ask("tear-down", UnloadRequest{});
  });
  worker_.reset();
}

}  // namespace bakeoff
