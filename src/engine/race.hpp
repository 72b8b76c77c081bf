// Races the candidates of one heat, doing what the referee decides.
#pragma once

#include "core/random.hpp"
#include "engine/entrant.hpp"

namespace bakeoff {

struct RaceLimits {
  double seconds = HUGE_VAL;       ///< This workload's share of the time limit.
  double hard_seconds = HUGE_VAL;  ///< What is left of the whole limit: nothing is launched after it.
  std::uint64_t memory_bytes = 0;  ///< For all live workers together.
};

class Race {
 public:
  Race(Context& context, const RaceLimits& limits, Record& record, std::size_t heat);

  /// All courses of a race have one effort and one scenario.
  /// `baseline` is the row that a gate holds it to, if any.
  void enter(Course& course, Candidate& candidate, Row& row, const Row* baseline) {
    entrants_.emplace_back(course, candidate, row);
    baselines_[&row] = baseline;
  }
  /// Rows hold every completed round, also when this throws Interrupted.
  void run();

 private:
  void qualify();
  bool has_room_on_device(std::size_t next);
  void launch(const std::vector<std::size_t>& field);
  void interleave(Referee& referee, const std::vector<std::size_t>& field);
  void take_turns(Referee& referee, const std::vector<std::size_t>& field);
  void sustain();
  void cool_down(std::optional<double> to_c);
  void pool(Referee& referee);
  void note_in_workloads(bool WorkloadRecord::*flag, bool value);
  /// Gives each a slice, in this order. A round that Ctrl-Z interrupted is void, and is run again.
  Round run_round(const std::vector<std::size_t>& order, std::size_t generation, std::size_t round,
                  double& seconds);
  std::optional<std::size_t> photos_of(std::size_t round) const;
  void report_states(Referee& referee);
  void doubt_lone_reference();

  Context& context_;
  RaceLimits limits_;
  Record& record_;
  const Scenario& scenario_ = record_.method.scenario;
  bool interleaved_ = scenario_.pattern != Pattern::sustained;
  Random random_;
  std::deque<Entrant> entrants_;
  std::map<const Row*, const Row*> baselines_;
  std::vector<Entrant*> field_;  ///< Those that qualified; the referee's numbering.
  double qualifying_s_ = 0;
  const std::optional<double> starting_c_ = context_.probe.counters().temperature_c;
};

}  // namespace bakeoff
