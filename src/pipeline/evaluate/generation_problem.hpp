// This is the problem of one or more language models and a text. Each length of prompt is a workload.
#pragma once

#include "pipeline/evaluate/opened_models.hpp"

namespace bakeoff {

class GenerationProblem final : public Problem {
 public:
  /// Throws InputError for a wrong call.
  explicit GenerationProblem(OpenedModels opened);

  Plan plan(const std::vector<CandidateSpec>& wanted) const override;
  CheckPlan plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const override;
  void complete(std::vector<Candidate>& candidates) const override;

  std::vector<Source> sources;
  std::vector<std::string> notes_on_text;  ///< These of the record's notes may quote the user's text.

 private:
  void require_heeded() const;
  void weigh_reference();
  QueryPlan tokenise_text();
  void add_workload(QueryPlan queries);

  std::vector<QueryPlan> queries_;  ///< Each workload has one.
};

}  // namespace bakeoff
