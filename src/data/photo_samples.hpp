// Makes photos the samples of a model's inputs.
#pragma once

#include "data/given.hpp"
#include "data/photo_files.hpp"
#include "data/photo_input.hpp"

namespace bakeoff {

/// `given` with the photos at `positions`, and with their labels alone if it has one for each of `photos`.
/// They are decoded on demand, on `threads`. `settings` must have a size.
Given with_photos(Given given, const std::vector<PhotoFile>& photos,
                  const std::vector<std::size_t>& positions, const PhotoInputs& inputs,
                  const PixelSettings& settings, int threads);

}  // namespace bakeoff
