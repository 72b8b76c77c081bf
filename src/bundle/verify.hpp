// Loads a bundle's model again, holds it to the stored answers, and times it.
#pragma once

#include "bundle/folder.hpp"
#include "engine/job.hpp"

namespace bakeoff {

struct Verification {
  Record then;  ///< Of the tuning.
  Record now;   ///< Its one row is the bundle's.
};

/// For a folder that `check_files` returned. `python` names the environment, or is empty for the usual one.
/// Unless `is_timed`, the race is as short as can be.
Verification verify(Context& context, const Catalog& catalog, const fs::path& folder,
                    const std::string& python = "", bool is_timed = true);

}  // namespace bakeoff
