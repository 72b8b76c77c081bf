#include "engine/race.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/traffic.hpp"
#include "os/gpus.hpp"
#include "record/scores.hpp"

namespace bakeoff {

Race::Race(Context& context, const RaceLimits& limits, Record& record, std::size_t heat)
    : context_(context), limits_(limits), record_(record), random_(record.method.seed + heat) {}

void Race::run() {
  qualify();
  note_in_workloads(&WorkloadRecord::interleaved, interleaved_);
  if (field_.empty()) return;
  if (scenario_.pattern == Pattern::sustained) {
    sustain();
    return doubt_lone_reference();
  }
  Referee referee(field_.size(), field_.front()->course().effort, record_.method.judging, limits_.seconds);
  for (std::size_t entrant = 0; entrant < field_.size(); ++entrant) {
    const auto baseline = std::ranges::find(field_, baselines_.at(&field_[entrant]->row()),
                                            [](Entrant* each) -> const Row* { return &each->row(); });
    if (baseline != field_.end()) referee.hold(entrant, static_cast<std::size_t>(baseline - field_.begin()));
  }
  report_states(referee);
  for (auto field = referee.next_generation(); !field.empty(); field = referee.next_generation()) {
    context_.progress.detail(fmt::format("generation {}, {} of {} racing", referee.generations().size() + 1,
                                         field.size(), field_.size()));
    if (interleaved_) {
      interleave(referee, field);
    } else {
      take_turns(referee, field);
    }
    pool(referee);
    report_states(referee);
  }
  if (referee.cut_short()) note_in_workloads(&WorkloadRecord::cut_short, true);
  doubt_lone_reference();
}

void Race::note_in_workloads(bool WorkloadRecord::*flag, bool value) {
  for (Entrant& entrant : entrants_) record_.workloads[entrant.row().workload].*flag = value;
}

void Race::pool(Referee& referee) {
  std::vector<const Row*> rows;
  rows.reserve(field_.size());
  for (Entrant* entrant : field_) rows.push_back(&entrant->row());
  referee.pool(pooled_scores(scenario_, rows, referee.generations().size() - 1));
}

void Race::sustain() {
  for (std::size_t entrant = 0; entrant < field_.size(); ++entrant) {
    if (entrant > 0) cool_down(starting_c_);
    launch({entrant});
    double seconds = 0;
    for (std::size_t round = 0; round < sustained_windows && field_[entrant]->can_run(); ++round) {
      context_.progress.detail(
          fmt::format("{}, {:.0f} of {:.0f} s", field_[entrant]->row().name, seconds, *scenario_.duration_s));
      run_round({entrant}, 0, round, seconds);
    }
    field_[entrant]->finish();
  }
}

/// So that each turn begins as the first did, as far as half a turn's wait allows.
void Race::cool_down(std::optional<double> to_c) {
  context_.progress.detail("letting the machine cool");
  for (const Stopwatch watch; to_c && watch.seconds() < *scenario_.duration_s / 2 &&
                              context_.probe.counters().temperature_c > *to_c + 3;)
    context_.supervisor.wait(-1, 0, 0.5);
}

void Race::qualify() {
  const Stopwatch watch;
  std::uint64_t resident = 0;
  std::uint64_t largest = 0;
  for (std::size_t index = 0; index < entrants_.size(); ++index) {
    Entrant& entrant = entrants_[index];
    if (watch.seconds() > limits_.hard_seconds) {
      Fault{Status::timeout, "start", "not reached within --time-limit"}.mark(entrant.row());
      continue;
    }
    context_.progress.detail("checking " + entrant.row().name);
    entrant.qualify();
    if (const auto& reference = entrant.course().paper.reference)
      record_.workloads[entrant.row().workload].reference = reference->name;
    if (!entrant.can_run()) continue;
    field_.push_back(&entrant);
    qualifying_s_ += entrant.first_launch_s();
    resident += entrant.row().peak_bytes.value_or(0);
    largest = std::max(largest, entrant.row().peak_bytes.value_or(0));
    // The next one may well be as large as the largest so far.
    const std::uint64_t next = &entrant == &entrants_.back() ? 0 : largest;
    if (entrants_.size() > 1 && resident + next > limits_.memory_bytes) interleaved_ = false;
    if (!has_room_on_device(index + 1)) interleaved_ = false;
    if (!interleaved_) std::ranges::for_each(field_, &Entrant::dismiss);
  }
  record_.wall_s["check"] += watch.seconds();
  doubt_lone_reference();
}

/// For the entrants from `next` on, if one of them runs on a device and is as large as the largest so far.
bool Race::has_room_on_device(std::size_t next) {
  const bool is_wanted = std::any_of(entrants_.begin() + static_cast<std::ptrdiff_t>(next), entrants_.end(),
                                     [](Entrant& entrant) { return entrant.row().device != "cpu"; });
  const auto gpus = is_wanted ? read_gpus() : std::vector<Gpu>{};
  return std::ranges::none_of(field_, [&](Entrant* entrant) {
    const auto& use = entrant->row().on_device;
    return use &&
           use->memory_bytes.value_or(0) > free_bytes_of(gpus, use->uuid).value_or(UINT64_MAX) / 10 * 9;
  });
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
    const auto running = referee.next_round(
        [&](std::size_t entrant) { return lacks_calls(scenario_, field_[entrant]->row(), generation); });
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
    const auto wants_more = [&](std::size_t round) {
      return round < Referee::least_rounds(field_[entrant]->call_s()) ||
             (field_[entrant]->can_run() && watch.seconds() < limits_.seconds &&
              lacks_calls(scenario_, field_[entrant]->row(), generation));
    };
    for (std::size_t round = 0; wants_more(round); ++round) {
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
  return field_.front()->course().paper.photo_call(round);
}

Round Race::run_round(const std::vector<std::size_t>& order, std::size_t generation, std::size_t round,
                      double& seconds) {
  std::vector<std::optional<Slice>> slices;
  const std::uint64_t trace = (record_.method.seed * 1009 + generation) * 1'000'003 + round;
  Stopwatch watch;
  for (int suspensions = -1; suspensions != context_.supervisor.suspensions();) {
    suspensions = context_.supervisor.suspensions();
    watch = {};
    slices.clear();
    // A worker tends to wake on the CPU that it last ran on, and CPUs differ: by design, or because a
    // neighbour shares one's core. So each slice of a round begins where the one before it ended.
    int cpu = -1;
    for (const std::size_t entrant : order) {
      if (const auto& slice = slices.emplace_back(field_[entrant]->slice(round, cpu, trace)))
        cpu = slice->cpu;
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
    Row& row = field_[order[position]]->row();
    if (!slice->stages_ns.empty())
      slice->samples_ns =
          record_.workloads[row.workload].ranks_total ? slice->totals_ns() : slice->stages_ns.at("inference");
    values[order[position]] = slice_score(scenario_, row, *slice);
    row.slices.push_back(std::move(*slice));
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
    return passed(other.row()) && (other.row().backend != reference->row().backend ||
                                   other.row().source != reference->row().source ||
                                   other.row().function != reference->row().function);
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
