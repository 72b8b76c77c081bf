// From the input flags to workloads, with the help of Python where a file is text or a pickle.
#pragma once

#include <memory>

#include "data/workload.hpp"
#include "engine/pipelines.hpp"
#include "engine/source.hpp"

namespace bakeoff {

struct Inputs {
  std::vector<Workload> workloads;
  /// One for each workload. They are one and the same unless text or photos come in several sizes.
  std::vector<std::shared_ptr<const Given>> given;
  std::optional<PhotoRecord> photos;
  std::vector<PipelineChoice> pipelines{1};
};

/// Throws InputError.
Inputs read_inputs(const Opener& opener, const Source& source, InputFlags flags);

}  // namespace bakeoff
