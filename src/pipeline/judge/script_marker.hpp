// A ScriptMarker stores samples' outputs, and has --metric FILE.py mark them. python/bakeoff/steps/metric.py
// is the other side.
#pragma once

#include <fstream>

#include "pipeline/judge/check_plan.hpp"

namespace bakeoff {

/// Its methods throw InputError if the script fails.
class ScriptMarker {
 public:
  explicit ScriptMarker(const CheckPlan& checks) : checks_(&checks) {}

  /// `outputs` are those of the call that has the sample.
  void add(const Tensors& outputs, std::size_t sample);
  /// Returns the marks of all samples so far.
  Answers marks();

 private:
  void run_script();

  const CheckPlan* checks_;
  fs::path path_;
  std::ofstream file_;
  std::size_t waiting_ = 0, outputs_ = 0;
  Answers marks_;
};

}  // namespace bakeoff
