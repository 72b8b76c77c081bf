// These functions read which processor a machine has, and how its CPUs lie on cores. `root` stands for "/".
#pragma once

#include <vector>

#include "base/os/files.hpp"

namespace bakeoff {

/// Returns the board's or the processor's name, or "unknown".
std::string processor_name(const fs::path& root);

struct Cores {
  int all = 0, efficiency = 0;
};

/// Counts the physical cores that `cpus` lie on. Returns nothing if the system does not tell.
std::optional<Cores> cores_of(const fs::path& root, const std::vector<int>& cpus);

}  // namespace bakeoff
