// Opening a run's sources tells which kind of problem they make.
#pragma once

#include "pipeline/evaluate/problem.hpp"

namespace bakeoff {

struct OpenedModels : ProblemData {
  /// Opens those sources that are not given, after the checks that take no time. They are either all language
  /// models, or none. Throws InputError.
  OpenedModels(Engine& its_engine, RunSettings asked, std::vector<Source> opened = {});

  std::vector<Source> sources;
};

/// Returns the problem of a run on models of either kind. Throws InputError.
std::unique_ptr<Problem> problem_of_run(Engine& engine, RunSettings settings);

}  // namespace bakeoff
