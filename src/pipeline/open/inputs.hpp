// This file turns the input flags into workloads, with Python's help where a file is text or a pickle.
#pragma once

#include <memory>

#include "inputs/workload/workload.hpp"
#include "pipeline/open/pipelines.hpp"
#include "pipeline/open/source.hpp"

namespace bakeoff {

struct Inputs {
  std::vector<Workload> workloads;
  /// Each workload has one. They are one and the same unless text or photos come in several sizes.
  std::vector<std::shared_ptr<const Given>> given;
  std::optional<PhotoRecord> photos;
  std::vector<PipelineChoice> pipelines{1};
};

/// Throws InputError.
Inputs read_inputs(const Opener& opener, const Source& source, InputFlags flags);

}  // namespace bakeoff
