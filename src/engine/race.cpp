#include "engine/race.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bakeoff {

Race::Race(Course& course, const RaceLimits& limits, Record& record, std::size_t workload)
    : course_(course),
      context_(course.launcher.context),
      limits_(limits),
      record_(record),
      workload_(record.workloads[workload]),
      random_(record.method.seed + workload) {}

void Race::run() {
  qualify();
  if (field_.empty()) return;
  Referee referee(field_.size(), course_.effort, record_.method.judging, limits_.seconds);
  report_states(referee);
  for (auto field = referee.next_generation(); !field.empty(); field = referee.next_generation()) {
    context_.progress.detail(fmt::format("generation {}, {} of {} racing", referee.generations().size() + 1,
                                         field.size(), field_.size()));
    if (workload_.interleaved) {
      interleave(referee, field);
    } else {
      take_turns(referee, field);
    }
    report_states(referee);
  }
  workload_.cut_short = referee.cut_short();
  doubt_lone_reference();
}

void Race::qualify() {
  const Stopwatch watch;
  std::uint64_t resident = 0;
  std::uint64_t largest = 0;
  for (Entrant& entrant : entrants_) {
    if (watch.seconds() > limits_.hard_seconds) {
      Fault{Status::timeout, "start", "not reached within --time-limit"}.mark(entrant.row());
      continue;
    }
    context_.progress.detail("checking " + entrant.row().name);
    entrant.qualify();
    if (course_.paper.reference) workload_.reference = course_.paper.reference->name;
    if (!entrant.can_run()) continue;
    field_.push_back(&entrant);
    qualifying_s_ += entrant.first_launch_s();
    resident += entrant.row().peak_bytes.value_or(0);
    largest = std::max(largest, entrant.row().peak_bytes.value_or(0));
    // The next one may well be as large as the largest so far.
    const std::uint64_t next = &entrant == &entrants_.back() ? 0 : largest;
    if (entrants_.size() > 1 && resident + next > limits_.memory_bytes) workload_.interleaved = false;
    if (!workload_.interleaved) std::ranges::for_each(field_, &Entrant::dismiss);
  }
  record_.wall_s["check"] += watch.seconds();
  doubt_lone_reference();
}

void Race::launch(const std::vector<std::size_t>& field) {
  const auto width = static_cast<std::size_t>(context_.machine.usable_cpus);
  for (std::size_t first = 0; first < field.size(); first += width) {
    const auto together = std::span(field).subspan(first, std::min(width, field.size() - first));
    for (const std::size_t entrant : together) field_[entrant]->begin_launch();
    for (const std::size_t entrant : together) field_[entrant]->await_load();
  }
  for (const std::size_t entrant : field) field_[entrant]->get_ready();
}

void Race::interleave(Referee& referee, const std::vector<std::size_t>& field) {
  const std::size_t generation = referee.generations().size();
  const Stopwatch watch;
  const int suspensions = context_.supervisor.suspensions();
  if (generation > 0) launch(random_.shuffled(field));
  const double launch_s = suspensions == context_.supervisor.suspensions() ? watch.seconds() : 0;
  record_.wall_s["relaunch"] += launch_s;
  referee.launched(generation > 0 ? launch_s : qualifying_s_);

  for (std::size_t round = 0;; ++round) {
    report_states(referee);
    const auto running = referee.next_round();
    if (running.empty()) break;
    double seconds = 0;
    Round values = run_round(random_.shuffled(running), generation, round, seconds);
    referee.add_round(std::move(values), seconds, photos_of(round));
  }
  for (const std::size_t entrant : field) field_[entrant]->finish();
}

void Race::take_turns(Referee& referee, const std::vector<std::size_t>& field) {
  const std::size_t generation = referee.generations().size();
  const Stopwatch watch;
  std::vector<Round> rounds;
  double timed_s = 0;
  for (const std::size_t entrant : random_.shuffled(field)) {
    launch({entrant});
    for (std::size_t round = 0; round < Referee::least_rounds(field_[entrant]->call_s()); ++round) {
      if (round == rounds.size()) rounds.emplace_back(field_.size(), std::nan(""));
      rounds[round][entrant] = run_round({entrant}, generation, round, timed_s)[entrant];
    }
    field_[entrant]->finish();
  }
  record_.wall_s["relaunch"] += watch.seconds() - timed_s;
  referee.launched(watch.seconds(), false);
  for (std::size_t round = 0; round < rounds.size(); ++round)
    referee.add_round(std::move(rounds[round]), 0, photos_of(round));
}

std::optional<std::size_t> Race::photos_of(std::size_t round) const {
  if (field_.front()->row().pipeline.empty()) return std::nullopt;
  return course_.paper.photo_call(round);
}

Round Race::run_round(const std::vector<std::size_t>& order, std::size_t generation, std::size_t round,
                      double& seconds) {
  std::vector<std::optional<Slice>> slices;
  Stopwatch watch;
  for (int suspensions = -1; suspensions != context_.supervisor.suspensions();) {
    suspensions = context_.supervisor.suspensions();
    watch = {};
    slices.clear();
    // A worker tends to wake on the CPU that it last ran on, and CPUs differ: by design, or because a
    // neighbour shares one's core. So each slice of a round begins where the one before it ended.
    int cpu = -1;
    for (const std::size_t entrant : order) {
      if (const auto& slice = slices.emplace_back(field_[entrant]->slice(round, cpu))) cpu = slice->cpu;
    }
    context_.supervisor.take_signals();
  }
  seconds += watch.seconds();
  record_.wall_s["rounds"] += watch.seconds();

  Round values(field_.size(), std::nan(""));
  for (std::size_t position = 0; position < order.size(); ++position) {
    auto& slice = slices[position];
    if (!slice) continue;
    slice->generation = generation;
    slice->round = round;
    slice->position = position;
    if (!slice->stages_ns.empty())
      slice->samples_ns = workload_.ranks_total ? slice->totals_ns() : slice->stages_ns.at("inference");
    values[order[position]] = std::log(slice->median_s());
    field_[order[position]]->row().slices.push_back(std::move(*slice));
  }
  return values;
}

void Race::report_states(Referee& referee) {
  for (std::size_t entrant = 0; entrant < field_.size(); ++entrant) {
    if (!field_[entrant]->can_run()) referee.retire(entrant);
    if (field_[entrant]->row().status == Status::mismatch) referee.disqualify(entrant);
  }
}

/// A row that stands in as the reference proves nothing by agreeing with itself, or with another copy of its
/// own backend and source. Nor do converted copies prove anything about the source by agreeing among
/// themselves.
void Race::doubt_lone_reference() {
  const auto reference = std::ranges::find_if(entrants_, &Entrant::is_reference);
  if (reference == entrants_.end()) return;
  const auto passed = [](const Row& row) { return row.agreement && row.agreement->verdict == Verdict::pass; };
  const bool confirmed = std::ranges::any_of(entrants_, [&](Entrant& other) {
    return passed(other.row()) &&
           (other.row().backend != reference->row().backend || other.row().source != reference->row().source);
  });
  const bool grounded = std::ranges::any_of(
      entrants_, [&](Entrant& other) { return passed(other.row()) && other.is_faithful(); });
  for (Entrant& entrant : entrants_) {
    if ((confirmed && grounded) || !passed(entrant.row())) continue;
    entrant.row().agreement->verdict = Verdict::inconclusive;
    entrant.row().agreement->reason =
        grounded ? "no other runtime confirms these answers; add one, or give expected outputs with --data"
                 : "no runtime ran the source itself, so nothing vouches for its copies; give expected "
                   "outputs with --data";
  }
}

}  // namespace bakeoff
