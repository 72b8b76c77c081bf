// A repairer searches for what makes a lower precision lose less: first for passes, which cost nothing at run
// time, and then for layers to keep in float. It scores its trials, and times nothing.
#pragma once

#include "commands/repair/fewest.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// This is what one trial has shown.
struct RepairScore {
  std::optional<double> loss;  ///< It is missing if the trial could not be built or run,
  std::string failure;         ///< and this then says why.
  std::string figure;
  bool passes = false;
  Route route;
  Layers layers;
  std::vector<double> work;
};

struct Repair {
  CandidateSpec spec;  ///< It is the best that was found, even if that does not pass.
  WayOut way;
};

/// Returns the spec with these layers in float.
CandidateSpec keeping_float(CandidateSpec spec, const Layers& kept);

class Repairer {
 public:
  /// The problem is the search's part of the samples, and the evaluator is its own. If `journal` names a
  /// folder, scores are kept there and taken from there.
  Repairer(const ModelProblem& problem, Evaluator& evaluator, const Deadline& deadline,
           fs::path journal = {});
  Repairer(const Repairer&) = delete;
  Repairer& operator=(const Repairer&) = delete;

  /// A spec that is not rejected gets only the changes that take no time. Throws Interrupted.
  Repair repair(const CandidateSpec& spec, bool is_rejected);

 private:
  struct Scored {
    CandidateSpec spec;
    RepairScore score;
  };

  std::vector<Scored> score(Evaluator& evaluator, const std::vector<CandidateSpec>& specs, double strictness);
  void try_passes(Scored& best, WayOut& way);
  void try_last_layer(Scored& best, WayOut& way);
  void keep_layers(Scored& best, WayOut& way);
  std::vector<std::optional<double>> errors_with(const CandidateSpec& spec, const std::vector<Layers>& kept);
  bool is_out_of_time() const { return rules_.deadline.remaining_s() <= 0; }

  const ModelProblem& problem_;
  Evaluator& evaluator_;
  RaceRules rules_;
  fs::path journal_;
  const ModelProblem few_;  ///< Its samples rank the layers.
  Evaluator few_evaluator_{few_};
  Layers last_kept_;  ///< What one backend needed is tried first on the next.
};

}  // namespace bakeoff
