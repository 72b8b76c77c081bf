// Runs the Python steps that open the user's files. They come before any row exists, so a fault ends the run.
#pragma once

#include "engine/artifact.hpp"
#include "engine/choice.hpp"

namespace bakeoff {

struct Opener {
  Context& context;
  const Catalog& catalog;
  double limit_s;
  bool trust_pickle;                 ///< Every step is told, as the option "trust-pickle".
  std::vector<BackendChoice> named;  ///< The --backend flags, which may say where a format's backend lives.

  /// One of bakeoff's own, in python/bakeoff/sources.
  Step own_step(const std::string& name, const std::string& label,
                const std::vector<std::string>& needs) const;

  /// The result is not cached, and lives as long as the run. Throws InputError about `subject`, or Error if a
  /// package is missing.
  Artifact run(Step step, const std::string& subject, const fs::path& input, Settings options,
               const Backend* backend = nullptr) const;
};

}  // namespace bakeoff
