// The opener runs the Python steps that open the user's files. No row exists yet, so a fault ends the run.
#pragma once

#include "pipeline/catalog/choice.hpp"
#include "pipeline/convert/artifact.hpp"
#include "results/check/task_figures.hpp"

namespace bakeoff {

struct Opener {
  Engine& engine;
  double limit_s;
  bool trust_pickle;                 ///< Every step is told, as the option "trust-pickle".
  std::vector<BackendChoice> named;  ///< The --backend flags, which may say where a format's backend lives.
  /// A hub's language model generates if this is unset or says so, and otherwise makes one pass.
  std::optional<TaskKind> task = TaskKind::other;

  /// Returns one of bakeoff's own steps, which are in python/bakeoff/steps.
  Step own_step(const std::string& name, const std::string& label,
                const std::vector<std::string>& needs) const;

  /// The result is not cached, and lives as long as the run. Throws InputError about `subject`, or Error if a
  /// package is missing.
  Artifact run(Step step, const std::string& subject, const fs::path& input, StringMap options,
               const Backend* backend = nullptr) const;
};

}  // namespace bakeoff
