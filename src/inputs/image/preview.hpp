// A preview shows a tensor as a picture.
#pragma once

#include "inputs/image/preprocessing.hpp"

namespace bakeoff {

/// A PNG file of the samples, one below the other, with the normalisation and the channels' order undone.
std::string preview_png(const Tensor& batch, const Preprocessing& settings);
/// Returns whether preview_png() wrote it.
bool is_preview(std::string_view bytes);

}  // namespace bakeoff
