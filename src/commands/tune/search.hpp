// The search screens settings in short races, and confirms the best in a fresh one.
#pragma once

#include "commands/tune/space.hpp"
#include "pipeline/evaluate/evaluator.hpp"

namespace bakeoff {

/// From each promising start, the search takes the one change that gains most, for as long as one does.
class Search {
 public:
  /// `workloads` differ only in their batch size, and the first is the default's. The records of the
  /// screening races are kept in the folder `journal`. A search decides by its records alone, so replaying
  /// them leads to the same place.
  Search(const ModelProblem& problem, const Space& space, fs::path journal,
         std::vector<std::size_t> workloads, const ShippingLimits& limits);

  /// Returns the final race, whose record has only the workloads that it uses. Throws Interrupted.
  Evaluation run(double seconds);

 private:
  struct Node {
    CandidateSpec spec;
    std::optional<std::size_t> parent;
    std::string choice;
    Trial trial;
    bool is_sound = false;  ///< Its answers agree, whatever limit it breaks.
    bool meets_latency_limit = false, meets_it_with_margin = false;  ///< Its short race's tail tells these.
  };

  std::size_t add(const CandidateSpec& spec, std::optional<std::size_t> parent, const std::string& choice);
  Record race(const std::vector<std::size_t>& nodes);
  /// Gives each node its cost, by its ratio to `anchor`.
  void screen(std::size_t anchor, const std::vector<std::size_t>& nodes);
  void note(std::size_t node, const Record& record, std::size_t row, std::size_t anchor_row,
            double anchor_cost);
  void link_starts(const std::vector<std::size_t>& starts);
  std::vector<std::size_t> promising(std::vector<std::size_t> starts) const;
  std::size_t climb(std::size_t node);
  std::vector<std::size_t> finalists(std::vector<std::size_t> ends) const;
  Evaluation confirm(const std::vector<std::size_t>& nodes, double seconds);
  void close(Record& record, const std::vector<std::size_t>& nodes);
  /// A lower standing is better.
  std::pair<bool, double> standing(std::size_t node) const;

  const ModelProblem& problem_;
  const Space& space_;
  fs::path journal_;
  Evaluator evaluator_{problem_};
  RaceRules screening_ = problem_.rules;
  std::vector<std::size_t> workloads_;
  Tuning tuning_;
  std::vector<Node> nodes_;
  std::size_t default_ = 0;
};

}  // namespace bakeoff
