#include "pipeline/race/race.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/core/text.hpp"
#include "base/os/gpus.hpp"
#include "base/stats/summary.hpp"
#include "pipeline/race/call_racer.hpp"
#include "pipeline/race/query_racer.hpp"
#include "pipeline/race/traffic.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {

Race::Race(Context& context, const RaceLimits& limits, Record& record, std::size_t race)
    : context_(context), limits_(limits), record_(record), random_(record.method.seed + race) {}

void Race::enter(WorkloadContext& workload, Candidate& candidate, const Row* baseline) {
  if (workload.checks.queries) {
    racers_.push_back(std::make_unique<QueryRacer>(workload, candidate));
  } else {
    racers_.push_back(std::make_unique<CallRacer>(workload, candidate));
  }
  baselines_[&candidate.row] = baseline;
}

void Race::run() try {
  qualify();
  note_in_workloads(&WorkloadRecord::interleaved, interleaved_);
  if (qualified_.empty()) return;
  if (scenario_.pattern == Pattern::sustained) {
    sustain();
    return doubt_lone_reference();
  }
  if (interleaved_) lead_ins_.measure(context_, qualified_, limits_.hard_seconds - watch_.seconds());
  if (lead_ins_.are_needed())
    add_once(record_.notes,
             "CPUs are slow for a while after they have idled here, so rows with more threads than their "
             "rivals worked alone before each slice.");
  const bool confirms = scenario_.p99_bound_s && limits_.confirms_rates;
  // The referee counts the first launches, and knows nothing of the scoring that came with them.
  const double seconds = std::max(0.0, limits_.seconds - (watch_.seconds() - qualifying_s_));
  Referee referee(qualified_.size(), qualified_.front()->workload().effort, record_.method.judging,
                  seconds * (confirms ? 0.6 : 1));
  const auto rows = mapped(qualified_, [](Racer* racer) -> const Row* { return &racer->row(); });
  for (std::size_t racer = 0; racer < rows.size(); ++racer) {
    const auto baseline = std::ranges::find(rows, baselines_.at(rows[racer]));
    if (baseline != rows.end() && record_.method.gate.slowdown)
      referee.hold(racer, static_cast<std::size_t>(baseline - rows.begin()));
  }
  report_states(referee);
  for (auto running = referee.next_generation(); !running.empty(); running = referee.next_generation()) {
    context_.progress.detail(fmt::format("generation {}, {} of {} racing", referee.generations().size() + 1,
                                         running.size(), qualified_.size()));
    if (interleaved_) {
      interleave(referee, running);
    } else {
      take_turns(referee, running);
    }
    referee.pool(pooled_scores(scenario_, rows, referee.generations().size() - 1));
    report_states(referee);
  }
  if (referee.cut_short()) note_in_workloads(&WorkloadRecord::cut_short, true);
  if (confirms) confirm_rates();
  doubt_lone_reference();
} catch (const Interrupted&) {
  doubt_lone_reference();
  throw;
}

/// The replay only estimates a rate, so each row is run at it, and at lower ones until its p99 holds.
void Race::confirm_rates() {
  for (std::size_t index = 0; index < qualified_.size(); ++index) {
    Racer& racer = *qualified_[index];
    Row& row = racer.row();
    if (row.status != Status::ok || row.slices.empty()) continue;
    const double estimate = service_of(scenario_, row).value().held_per_s.value_or(0);
    const auto left_s = [&] { return limits_.seconds - watch_.seconds(); };
    if (estimate == 0 || calls_for_p99 / estimate > left_s()) continue;
    launch({index});
    for (const double share : tried_rate_shares) {
      context_.progress.detail("confirming the rate of " + row.name);
      const auto trial = racer.try_rate(share * estimate, (record_.method.seed + 1) << 32, left_s());
      if (trial) row.rate_trials.push_back(*trial);
      if (!trial || trial->holds) break;
    }
    racer.finish();
  }
}

void Race::note_in_workloads(bool WorkloadRecord::*flag, bool value) {
  for (const auto& racer : racers_) record_.workloads[racer->row().workload].*flag = value;
}

void Race::sustain() {
  for (std::size_t racer = 0; racer < qualified_.size(); ++racer) {
    if (racer > 0) cool_down();
    launch({racer});
    double seconds = 0;
    for (std::size_t round = 0; round < sustained_windows && qualified_[racer]->can_run(); ++round) {
      // Slow calls and low rates stretch a window.
      const double next_ends_s = round < least_slices ? 0 : seconds * (1 + 1 / static_cast<double>(round));
      if (next_ends_s > 1.1 * *scenario_.duration_s + 0.1) break;
      context_.progress.detail(fmt::format("{}, {:.0f} of {:.0f} s", qualified_[racer]->row().name, seconds,
                                           *scenario_.duration_s));
      run_round({racer}, 0, round, seconds);
    }
    qualified_[racer]->finish();
  }
}

/// So that each turn begins as the first did, as far as half a turn's wait allows.
void Race::cool_down() {
  context_.progress.detail("letting the machine cool");
  for (const Stopwatch watch = context_.stopwatch();
       starting_c_ && watch.seconds() < *scenario_.duration_s / 2 &&
       context_.probe.counters().temperature_c > *starting_c_ + 3;)
    context_.supervisor.wait(-1, 0, 0.5);
}

void Race::qualify() {
  const Stopwatch watch = context_.stopwatch();
  std::uint64_t resident = 0;
  std::uint64_t largest = 0;
  for (std::size_t index = 0; index < racers_.size(); ++index) {
    Racer& racer = *racers_[index];
    if (watch.seconds() > limits_.hard_seconds && !(limits_.races_first && index == 0)) {
      Fault{Status::timeout, "start", "not reached within --time-limit"}.mark(racer.row());
      continue;
    }
    context_.progress.detail("checking " + racer.row().name);
    qualify_beside_others(racer);
    if (const auto& reference = racer.workload().checks.reference)
      record_.workloads[racer.row().workload].reference = reference->name;
    if (!racer.can_run()) continue;
    qualified_.push_back(&racer);
    qualifying_s_ += racer.first_launch_s();
    resident += racer.row().peak_bytes.value_or(0);
    largest = std::max(largest, racer.row().peak_bytes.value_or(0));
    // The next one may well be as large as the largest so far.
    const std::uint64_t next = index + 1 == racers_.size() ? 0 : largest;
    if (racers_.size() > 1 && resident + next > limits_.memory_bytes) interleaved_ = false;
    if (!has_room_on_device(index + 1)) interleaved_ = false;
    if (!interleaved_) std::ranges::for_each(qualified_, &Racer::dismiss);
  }
  record_.wall_s["check"] += watch.seconds();
  doubt_lone_reference();
}

/// A racer that does not fit in memory beside those before it may fit alone.
void Race::qualify_beside_others(Racer& racer) {
  const Candidate untried = racer.candidate();
  const std::size_t kills = context_.supervisor.memory_kills();
  racer.qualify();
  if (context_.supervisor.memory_kills() == kills || !interleaved_ || qualified_.empty()) return;
  interleaved_ = false;
  std::ranges::for_each(qualified_, &Racer::dismiss);
  racer.candidate() = untried;
  racer.qualify();
}

/// Returns whether the racers from `next` on can join, if one runs on a device and is as large as the
/// largest.
bool Race::has_room_on_device(std::size_t next) {
  const bool is_wanted = std::any_of(racers_.begin() + static_cast<std::ptrdiff_t>(next), racers_.end(),
                                     [](const auto& racer) { return racer->row().device != "cpu"; });
  const auto gpus = is_wanted ? read_gpus() : std::vector<Gpu>{};
  return std::ranges::none_of(qualified_, [&](Racer* racer) {
    const auto& use = racer->row().on_device;
    const Gpu gpu = use ? gpu_among(gpus, use->uuid) : Gpu{};
    return gpu.is_exclusive == true || racer->device_bytes() > gpu.free_bytes.value_or(UINT64_MAX) / 10 * 9;
  });
}

void Race::launch(const std::vector<std::size_t>& running) {
  const auto width = static_cast<std::size_t>(context_.machine.usable_cpus);
  for (std::size_t first = 0; first < running.size(); first += width) {
    const auto together = std::span(running).subspan(first, std::min(width, running.size() - first));
    for (const std::size_t racer : together) qualified_[racer]->begin_launch();
    for (const std::size_t racer : together) qualified_[racer]->await_load();
  }
  for (const std::size_t racer : running) qualified_[racer]->get_ready();
}

void Race::interleave(Referee& referee, const std::vector<std::size_t>& running) {
  const std::size_t generation = referee.generations().size();
  const Stopwatch watch = context_.stopwatch();
  const int suspensions = context_.supervisor.suspensions();
  if (generation > 0) launch(random_.shuffled(running));
  const double launch_s = suspensions == context_.supervisor.suspensions() ? watch.seconds() : 0;
  record_.wall_s["relaunch"] += launch_s;
  referee.launched(generation > 0 ? launch_s : qualifying_s_);

  for (std::size_t round = 0;; ++round) {
    report_states(referee);
    const auto due = referee.next_round(
        [&](std::size_t racer) { return needs_calls(scenario_, qualified_[racer]->row(), generation); });
    if (due.empty()) break;
    double seconds = 0;
    Round values =
        run_round(lead_ins_.arranged(random_.shuffled(due), qualified_, round), generation, round, seconds);
    referee.add_round(std::move(values), seconds, photos_of(round));
  }
  for (const std::size_t racer : running) qualified_[racer]->finish();
}

void Race::take_turns(Referee& referee, const std::vector<std::size_t>& running) {
  const std::size_t generation = referee.generations().size();
  const Stopwatch watch = context_.stopwatch();
  std::vector<Round> rounds;
  double timed_s = 0;
  for (const std::size_t racer : random_.shuffled(running)) {
    const Stopwatch turn = context_.stopwatch();
    launch({racer});
    const auto wants_more = [&](std::size_t round) {
      if (round >= least_slices && turn.seconds() * static_cast<double>(running.size()) > limits_.seconds) {
        note_in_workloads(&WorkloadRecord::cut_short, true);
        return false;
      }
      return round < Referee::least_rounds(qualified_[racer]->call_s()) ||
             (qualified_[racer]->can_run() && needs_calls(scenario_, qualified_[racer]->row(), generation));
    };
    for (std::size_t round = 0; wants_more(round); ++round) {
      if (round == rounds.size()) rounds.emplace_back(qualified_.size(), std::nan(""));
      rounds[round][racer] = run_round({racer}, generation, round, timed_s)[racer];
    }
    qualified_[racer]->finish();
  }
  record_.wall_s["relaunch"] += watch.seconds() - timed_s;
  referee.launched(watch.seconds(), false);
  for (std::size_t round = 0; round < rounds.size(); ++round)
    referee.add_round(std::move(rounds[round]), 0, photos_of(round));
}

std::optional<std::size_t> Race::photos_of(std::size_t round) const {
  if (qualified_.front()->row().pipeline.empty()) return std::nullopt;
  return qualified_.front()->workload().checks.photo_call(round);
}

Round Race::run_round(const std::vector<std::size_t>& order, std::size_t generation, std::size_t round,
                      double& seconds) {
  std::vector<std::optional<Slice>> slices;
  const std::uint64_t trace = (record_.method.seed * 1009 + generation) * 1'000'003 + round;
  Stopwatch watch = context_.stopwatch();
  for (int suspensions = -1; suspensions != context_.supervisor.suspensions();) {
    suspensions = context_.supervisor.suspensions();
    watch.lap();
    slices.clear();
    // A worker tends to wake on the CPU that it last ran on, and CPUs differ: by design, or because a
    // neighbour shares one's core. So each slice of a round begins where the one before it ended.
    int cpu = -1;
    for (const std::size_t racer : order) {
      const double lead_in_s = lead_ins_.before_slice_of(*qualified_[racer]);
      if (const auto& slice = slices.emplace_back(qualified_[racer]->slice(round, cpu, trace, lead_in_s)))
        cpu = slice->cpu;
    }
    for (bool goes_on = true; std::exchange(goes_on, false);) {
      for (std::size_t position = 0; position < order.size(); ++position) {
        if (!qualified_[order[position]]->continue_slice(slices[position], cpu)) continue;
        cpu = slices[position]->cpu;
        goes_on = true;
      }
    }
    context_.supervisor.take_signals();
  }
  seconds += watch.seconds();
  record_.wall_s["rounds"] += watch.seconds();
  context_.board.poll();

  Round values(qualified_.size(), std::nan(""));
  for (std::size_t position = 0; position < order.size(); ++position) {
    auto& slice = slices[position];
    if (!slice) continue;
    slice->generation = generation;
    slice->round = round;
    slice->position = position;
    Row& row = qualified_[order[position]]->row();
    if (!slice->stages_ns.empty())
      slice->samples_ns =
          record_.workloads[row.workload].ranks_total ? slice->totals_ns() : slice->stages_ns.at("inference");
    values[order[position]] = slice_score(scenario_, row, *slice);
    row.slices.push_back(std::move(*slice));
  }
  return values;
}

void Race::report_states(Referee& referee) {
  for (std::size_t racer = 0; racer < qualified_.size(); ++racer) {
    if (!qualified_[racer]->can_run()) referee.retire(racer);
    const Row& row = qualified_[racer]->row();
    if (row.status == Status::mismatch) referee.disqualify(racer);
    if (!row.agrees() || (row.varied && (row.varied->ratio() > 2 || !row.varied->follows)))
      referee.doubt(racer);
  }
}

/// A row that stands in as the reference proves nothing by agreeing with itself, or with another copy of its
/// own backend and source. Nor do converted copies vouch for the source by agreeing among themselves.
void Race::doubt_lone_reference() {
  const auto reference = std::ranges::find_if(racers_, &Racer::is_reference);
  if (reference == racers_.end()) return;
  const auto passed = [](const Row& row) { return row.agreement && row.agreement->verdict == Verdict::pass; };
  const bool confirmed = std::ranges::any_of(racers_, [&](const auto& other) {
    return passed(other->row()) && (other->row().backend != (*reference)->row().backend ||
                                    other->row().source != (*reference)->row().source ||
                                    other->row().function != (*reference)->row().function);
  });
  const bool grounded = std::ranges::any_of(
      racers_, [&](const auto& other) { return passed(other->row()) && other->is_faithful(); });
  for (const auto& racer : racers_) {
    if ((confirmed && grounded) || !passed(racer->row())) continue;
    racer->row().agreement->verdict = Verdict::inconclusive;
    racer->row().agreement->reason =
        grounded ? "no other runtime confirms these answers; add one"
                 : "no runtime ran the source itself, so nothing vouches for its copies";
    if (!racer->row().generation)
      racer->row().agreement->reason +=
          fmt::format("{} give expected outputs with --data", grounded ? ", or" : ";");
  }
}

}  // namespace bakeoff
