// This file makes photos the samples of a model's inputs.
#pragma once

#include "inputs/workload/given.hpp"
#include "inputs/workload/photo_files.hpp"
#include "inputs/workload/photo_input.hpp"

namespace bakeoff {

/// They are decoded on demand, on `threads`. `settings` must have a size.
Array photo_samples(const std::vector<std::string>& paths, const PixelSettings& settings, int threads);

/// Adds the photos at `positions` to `given`. If it labels each of `photos`, only their labels stay.
Given with_photos(Given given, const std::vector<PhotoFile>& photos,
                  const std::vector<std::size_t>& positions, const PhotoInputs& inputs,
                  const PixelSettings& settings, int threads);

}  // namespace bakeoff
