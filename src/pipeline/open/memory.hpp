// A workload whose tensors cannot fit in memory is refused before anything is converted.
#pragma once

#include "base/os/memory.hpp"
#include "inputs/workload/workload.hpp"

namespace bakeoff {

/// Returns the least that a call's outputs take, by the shapes that the model declares.
std::uint64_t declared_output_bytes(const ModelDescription& model, const Workload& workload);

/// Throws InputError unless `input_copies` of a call's inputs and all copies of its outputs fit in the limit.
void require_memory(const ModelDescription& model, const Workload& workload, std::uint64_t input_copies,
                    const MemoryLimit& limit);

}  // namespace bakeoff
