// Gets every planned candidate its artifact and its adapter. Nothing is timed meanwhile.
#pragma once

#include "engine/plan.hpp"

namespace bakeoff {

struct Preparer {
  Context& context;
  const Catalog& catalog;
  double step_limit_s;
  Deadline& deadline;  ///< Of the whole run.

  /// Fills in each candidate and its row's set-up figures, or gives it a fault.
  void prepare(Plan& plan) const;

  /// For a candidate that could not run: converts it by a later route. Returns why there is none, if so; that
  /// reason is empty if no route was left to try.
  std::optional<std::string> reroute(Candidate& candidate, Row* row) const;
};

}  // namespace bakeoff
