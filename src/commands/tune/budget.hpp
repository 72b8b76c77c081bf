// A budget divides a tuning's time, so that the final race and the bundle fit however long the search could
// go on.
#pragma once

#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

class Budget {
 public:
  /// `verdict` is the problem of the final race.
  Budget(const ModelProblem& verdict, double seconds);

  /// Learns from the default's first race what a launch and a call take.
  void learn(const Row& row);

  double remaining_s() const { return whole_.remaining_s(); }
  /// Returns when the search must end.
  Deadline search() const;
  /// Returns how long the final race may take if it begins now.
  double final_s() const;
  /// Returns about how long it takes to check this many finalists, and to time them as briefly as can be.
  double least_final_s(std::size_t finalists) const;

 private:
  double bundle_s() const;

  const ModelProblem& verdict_;
  double seconds_;
  Deadline whole_;
  double launch_s_ = 0, call_s_ = 0, scoring_s_ = 0;
};

}  // namespace bakeoff
