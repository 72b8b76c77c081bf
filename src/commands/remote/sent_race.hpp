// A sent race tells another machine which specs of a tuning to race, on which samples and by which rules.
#pragma once

#include "base/core/json_reader.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// Settling these runs the source, which the far machine may be unable to do.
struct SentShapes {
  std::vector<std::vector<std::string>> axes;
  bool needs_open = false, is_of_text = false;
};

struct SentRace {
  std::string record;  ///< It has the method, the workloads, the notes and a row for each spec.
  std::vector<SentShapes> shapes;
  std::string instruction_sets;
  double seconds = 0;
  bool picks_batch = false, is_search = false, is_final = false;
};

BAKEOFF_FIELDS(SentShapes, axes, needs_open, is_of_text)
BAKEOFF_FIELDS(SentRace, record, shapes, instruction_sets, seconds, picks_batch, is_search, is_final)

SentRace describe_race(const ModelProblem& problem, const Plan& plan, const RaceRules& rules);

/// Returns the part of the whole problem that the race is on, with its specs and its rules.
ModelProblem problem_of(const SentRace& race, ModelProblem whole);

/// Removes this machine's paths, and its notes on the samples, which the sender could not tell from others.
void make_fit_for_bundle(Record& record, const ModelProblem& problem);

}  // namespace bakeoff
