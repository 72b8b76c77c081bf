// One run of a conversion step, as a process. python/bakeoff/_step.py is the other side.
#pragma once

#include "engine/artifact.hpp"
#include "engine/catalog.hpp"
#include "engine/fault.hpp"

namespace bakeoff {

/// What a candidate asks of its conversion. Each step is given only the parts that its manifest declares.
struct StepNeeds {
  Settings options;  ///< The manifest's, and the engine's own, such as "threads".
  std::vector<InputSpec> inputs;
  std::vector<bool> batched;                             ///< For each input.
  std::map<std::string, std::vector<double>> constants;  ///< By input name.
  Artifact samples;                                      ///< See write_samples().
};

/// What the step is told, as JSON, with a hash in place of its samples. Two candidates share a step's result
/// exactly when this is the same.
std::string step_request(const Step& step, const StepNeeds& needs);

class RunningStep {
 public:
  RunningStep(Context& context, const Python& python, const Step& step, const fs::path& input,
              const StepNeeds& needs, double limit_s);

  const Step& step() const { return step_; }
  /// Its label, and how far it last said that it has come.
  std::string state() const;
  /// True once it has ended or run out of time.
  bool is_over();
  /// Waits, and returns what the step made, in a scratch folder of its own and without a key. Throws Fault.
  Artifact finish();

 private:
  [[noreturn]] void fail(Status status, const std::string& reason);

  Context& context_;
  const Step& step_;
  fs::path output_, result_, log_;
  double limit_s_;
  Deadline deadline_;
  Stopwatch watch_;
  std::optional<Process> process_;
};

/// How a child ended, with the last line of its log, which often says why.
std::string describe_end(const Exit& exit, const fs::path& log);

}  // namespace bakeoff
