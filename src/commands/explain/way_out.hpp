// This class builds and checks the trials of the search for layers to keep in float.
#pragma once

#include "pipeline/evaluate/model_problem.hpp"
#include "pipeline/judge/answer_checker.hpp"

namespace bakeoff {

class WayOutSearch {
 public:
  /// `samples` are all that the search will see. Throws Fault if the reference gives no answers.
  WayOutSearch(const ModelProblem& problem, const Deadline& deadline, Candidate reference, Given samples);
  WayOutSearch(const WayOutSearch&) = delete;
  WayOutSearch& operator=(const WayOutSearch&) = delete;

  /// `route` is the one that made the candidate, whose last step lowered it.
  WayOut search(Candidate candidate, const Route& route);

 private:
  /// A trial that could not be built or run has no agreement.
  std::vector<std::optional<Agreement>> attempt(const Candidate& candidate, const CheckPlan& checks,
                                                std::span<const std::vector<std::string>> kept);

  const ModelProblem& problem_;
  Launcher launcher_;
  Given samples_, few_;  ///< The few rank the layers.
  CheckPlan checks_, few_checks_;
};

}  // namespace bakeoff
