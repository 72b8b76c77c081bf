// The search screens settings in short races, and confirms the best in a fresh one on other samples.
#pragma once

#include "commands/repair/repairer.hpp"
#include "commands/tune/budget.hpp"
#include "commands/tune/space.hpp"
#include "commands/tune/tree.hpp"
#include "pipeline/evaluate/sample_parts.hpp"

namespace bakeoff {

/// It races specs of one of the SampleParts, whose evaluator it is given.
using RunRace = std::function<Evaluation(const ModelProblem&, Evaluator&, const std::vector<CandidateSpec>&,
                                         const RaceRules&)>;
Evaluation race_here(const ModelProblem& problem, Evaluator& evaluator,
                     const std::vector<CandidateSpec>& specs, const RaceRules& rules);

/// From each promising start, the search takes the one change that gains most, for as long as one does. It
/// repairs a lower precision where that is faster than fp32.
class Search {
 public:
  /// `workloads` differ only in their batch size, and the first is the default's. The records of the
  /// screening races and the scores of repairs are kept in the folder `journal`. A search decides by those
  /// alone, so replaying them leads to the same place.
  Search(const SampleParts& parts, const Space& space, fs::path journal, std::vector<std::size_t> workloads,
         const ShippingLimits& limits, RunRace run_race = race_here);

  /// Returns the final race, whose record has only the workloads that it uses. `seconds` are for the search,
  /// that race and the bundle. Throws Interrupted.
  Evaluation run(double seconds);
  /// Races the finalists of an earlier search again, to ship the one in this row. Throws InputError.
  Evaluation pick(const Record& earlier, std::size_t row, double seconds);

 private:
  std::size_t add(const CandidateSpec& spec, std::optional<std::size_t> parent, const std::string& choice);
  Record race(const std::vector<std::size_t>& nodes);
  /// Gives each node its cost, by its ratio to `anchor`.
  void screen(std::size_t anchor, const std::vector<std::size_t>& nodes);
  void note(std::size_t node, const Record& record, std::size_t row, std::size_t anchor_row,
            double anchor_cost);
  void report_progress() const;
  bool is_out_of_time();
  std::size_t climb(std::size_t node, std::size_t most_changes = 4);
  /// Returns the ends that follow from a start in a lower precision.
  std::vector<std::size_t> repair_and_climb(std::size_t start, Repairer& repairer);
  /// Returns the node and its repairs, if it is worth any.
  std::vector<std::size_t> repair(std::size_t node, Repairer& repairer);
  std::string why_not_repair(std::size_t node) const;
  Evaluation confirm(std::vector<CandidateSpec> specs, double seconds);
  Evaluation conclude_with(const std::vector<std::size_t>& nodes);
  void close(Record& record) const;

  const SampleParts& parts_;
  const ModelProblem& problem_ = parts_.search;
  const Space& space_;
  fs::path journal_;
  Evaluator evaluator_{problem_};
  RaceRules screening_ = problem_.rules;
  std::vector<std::size_t> workloads_;
  Tuning tuning_;
  RunRace run_race_;
  std::optional<Budget> budget_;
  SearchTree tree_;
};

}  // namespace bakeoff
