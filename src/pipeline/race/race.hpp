// A Race times the candidates that meet each other, and does what the referee decides.
#pragma once

#include "base/core/random.hpp"
#include "pipeline/race/waking.hpp"

namespace bakeoff {

struct RaceLimits {
  double seconds = HUGE_VAL;       ///< This workload's share of the time limit.
  double hard_seconds = HUGE_VAL;  ///< What is left of the whole limit: nothing is launched after it.
  std::uint64_t memory_bytes = 0;  ///< All live workers together may take this much.
  bool confirms_rates = true;
  bool races_first = false;  ///< The first racer is launched even after `hard_seconds`.
};

class Race {
 public:
  Race(Context& context, const RaceLimits& limits, Record& record, std::size_t race);

  /// All workloads of a race have one effort and one scenario. A gate holds the candidate to `baseline`,
  /// unless that is null.
  void enter(WorkloadContext& workload, Candidate& candidate, const Row* baseline);

  /// Rows hold every completed round, also when this throws Interrupted.
  void run();

 private:
  void qualify();
  void qualify_beside_others(Racer& racer);
  bool has_room_on_device(std::size_t next);
  void launch(const std::vector<std::size_t>& running);
  void interleave(Referee& referee, const std::vector<std::size_t>& running);
  void take_turns(Referee& referee, const std::vector<std::size_t>& running);
  void sustain();
  void confirm_rates();
  void cool_down();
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
  LeadIns lead_ins_;
  std::vector<std::unique_ptr<Racer>> racers_;
  std::map<const Row*, const Row*> baselines_;
  std::vector<Racer*> qualified_;  ///< The referee numbers the racers by their place here.
  double qualifying_s_ = 0;
  const Stopwatch watch_ = context_.stopwatch();
  const std::optional<double> starting_c_ = context_.probe.counters().temperature_c;
};

}  // namespace bakeoff
