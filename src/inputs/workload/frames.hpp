// This file cuts sound into the frames that a model takes.
#pragma once

#include "inputs/workload/given.hpp"

namespace bakeoff {

/// No more frames of a stream than this are judged.
inline constexpr std::size_t max_stream_frames = 20'000;

/// Returns whether the data is sound, or the flags say how it would be cut.
bool names_sound(const InputFlags& flags);

/// Reads the inputs where that is so. The result has a stream, with no states yet. Throws InputError.
Given read_frames(const ModelDescription& model, InputFlags flags);

}  // namespace bakeoff
