// Verifying loads a bundle's model again, holds it to the stored answers, and times it.
#pragma once

#include "commands/bundle/folder.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

struct Verification {
  Record then;          ///< This is the record of the race that made the bundle.
  std::size_t row = 0;  ///< This row of it was shipped.
  Record now;           ///< Its one row is the bundle's.
};

/// `folder` is one that `check_files` returned. `python` names the environment, or is empty for the usual
/// one. Unless `is_timed`, the race is as short as can be.
Verification verify(Engine& engine, const fs::path& folder, const std::string& python = "",
                    bool is_timed = true);

}  // namespace bakeoff
