// This file runs commands as Slurm jobs, each with a node to itself.
#pragma once

#include "pipeline/context/context.hpp"

namespace bakeoff {

struct SlurmJob {
  std::string name;
  std::vector<std::string> command;
  fs::path log, error_file;
};

/// Submits all, and returns once none is queued or running. Whatever ends it early cancels them. Throws
/// Error.
void run_on_slurm(Context& context, const std::vector<SlurmJob>& jobs);

}  // namespace bakeoff
