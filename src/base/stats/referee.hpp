// The referee decides who races in the next round, and when the race is over. It has no clock: it is told
// what things cost.
#pragma once

#include <functional>
#include <set>
#include <string_view>

#include "base/stats/standings.hpp"

namespace bakeoff {

struct Effort {
  std::string_view name;
  double budget_s;          ///< Each candidate of a workload gets this long, launches included.
  int assured_generations;  ///< An open pair gets this many whatever they cost.
  /// Only a pair whose order is in doubt gets more. The rest cannot change the decision.
  int most_refining_generations;
  int first_verdict_generation;
  std::size_t least_rounds;  ///< A generation has at least this many, unless its calls are slow.
  /// The winner's lead is measured to this half-width while launches are cheap; 0 for no such goal.
  double lead_half_width;
  double warm_up_cap_s;
  double check_cap_s;  ///< How long one candidate's answers are compared for.
};

/// The name is "quick", "normal" or "thorough".
std::optional<Effort> effort_named(std::string_view name);

Judging judging_for(const Effort& effort);

/// Use: while `next_generation()` names anyone, launch them and call `launched`; then while `next_round()`
/// names anyone, give each a slice and call `add_round`.
class Referee {
 public:
  /// `limit_s` ends the race early whatever the effort promises, but never before one generation of a few
  /// rounds.
  Referee(std::size_t candidates, const Effort& effort, const Judging& judging, double limit_s);

  std::vector<std::size_t> next_generation();
  void launched(double seconds, bool interleaved = true);
  /// While `lacks_calls` is true of anyone who runs, only the time limit ends the generation.
  std::vector<std::size_t> next_round(const std::function<bool(std::size_t)>& lacks_calls = {});
  /// `inputs` is as in Generation, and is given for every round or for none.
  void add_round(Round round, double seconds, std::optional<std::size_t> inputs = {});

  /// Call it at the end of a generation; see Generation::pooled.
  void pool(std::vector<Round> pooled) { generations_.back().pooled = std::move(pooled); }

  /// Returns how many rounds the coming generation needs if its slowest call takes `call_s`.
  static std::size_t least_rounds(double call_s);

  /// A gate must know whether `candidate` is slower than `baseline` by the margin, however both rank. The
  /// pair races on past the effort's budget until that is settled.
  void hold(std::size_t candidate, std::size_t baseline) { held_.emplace_back(candidate, baseline); }
  /// Its answers are wrong: it can neither win nor beat anyone, and is timed in the first generation only.
  void disqualify(std::size_t candidate);
  /// It may turn out not to be fit to ship, so the others are also raced as if it were not there.
  void doubt(std::size_t candidate) { doubted_.insert(candidate); }
  /// It cannot run any more.
  void retire(std::size_t candidate);

  const std::vector<Generation>& generations() const { return generations_; }
  /// Returns whether `limit_s` ended the race while the effort would have gone on.
  bool cut_short() const { return cut_short_; }

 private:
  enum class State { eligible, disqualified, retired };

  std::vector<std::size_t> in_state(State state) const;
  std::vector<std::size_t> open_candidates(const Standings& standings, bool has_doubted) const;
  bool is_worth_settling(const std::optional<Comparison>& gap) const;
  bool is_steady() const;
  std::vector<std::size_t> ungated_candidates(const Standings& standings) const;
  std::vector<std::size_t> imprecise_candidates(const Standings& standings) const;
  bool is_hopeless(std::size_t candidate) const;
  double budget_s() const;

  Effort effort_;
  Judging judging_;
  double limit_s_;
  std::vector<State> states_;
  std::vector<std::pair<std::size_t, std::size_t>> held_;
  std::set<std::size_t> doubted_;
  std::vector<Generation> generations_;
  std::vector<std::size_t> running_;
  std::size_t launches_ = 0;  ///< This counts those of the current generation.
  double launch_s_ = 0, rounds_s_ = 0, spent_s_ = 0;
  bool cut_short_ = false;
};

}  // namespace bakeoff
