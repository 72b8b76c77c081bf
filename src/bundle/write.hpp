// Writes a tuning's winner as a folder that runs without bakeoff.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// Throws InputError unless the model's inputs and outputs fit in .npy files.
void require_plain_tensors(const Source& source);

/// `winner` is the candidate of the record's winning row, and `feed` its workload's. Throws Fault and Error.
void write_bundle(Job& job, const Candidate& winner, const Feed& feed, const Record& record,
                  const fs::path& folder);

}  // namespace bakeoff
