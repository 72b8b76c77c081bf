// A RunningStep is one conversion step as a process. python/bakeoff/_step.py is the other side.
#pragma once

#include "pipeline/catalog/catalog.hpp"
#include "pipeline/context/fault.hpp"
#include "pipeline/convert/artifact.hpp"

namespace bakeoff {

/// What a candidate asks of its conversion. Each step is given only the parts that its manifest declares.
struct StepNeeds {
  StringMap options;  ///< The manifest's, and the engine's own, such as "threads".
  std::vector<InputSpec> inputs;
  std::vector<std::optional<std::size_t>> batch_axes;    ///< Each input that follows the batch size has one.
  std::map<std::string, std::vector<double>> constants;  ///< The key is an input's name.
  Artifact samples;                                      ///< write_samples() makes these.
};

/// Returns whether the route's result can take other sizes than those that its steps are told.
bool keeps_open(const Catalog& catalog, const Route& route);

/// Returns the inputs without their open axes.
std::vector<InputSpec> at_exact_shapes(std::vector<InputSpec> inputs);

/// Returns what the step is told, as JSON, with a hash in place of its samples. Two candidates share a step's
/// result exactly when this is the same.
std::string step_request(const Step& step, const StepNeeds& needs);

class RunningStep {
 public:
  RunningStep(Context& context, const Python& python, const Step& step, const fs::path& input,
              const StepNeeds& needs, double limit_s);

  /// Returns how far it last said that it has come.
  std::string said() const;
  /// Returns its label with that.
  std::string state() const { return said().empty() ? step_.label : step_.label + ": " + said(); }
  /// Returns true once the step has ended or run out of time.
  bool is_over();
  /// Waits, and returns what the step made, in a scratch folder of its own and without a key. Throws Fault.
  Artifact finish();
  /// Returns whether `finish` found that it was ended to keep the run within its memory.
  bool was_too_large() const { return was_too_large_; }

 private:
  [[noreturn]] void fail(Status status, const std::string& reason);

  Context& context_;
  const Step& step_;
  fs::path output_, result_, log_;
  double limit_s_;
  Deadline deadline_;
  Stopwatch watch_;
  std::optional<Process> process_;
  bool was_too_large_ = false;
};

}  // namespace bakeoff
