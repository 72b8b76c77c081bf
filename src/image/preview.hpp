// Shows a tensor as a picture.
#pragma once

#include "image/preprocessing.hpp"

namespace bakeoff {

/// A PNG file of the samples, one below the other, with the normalisation and the channels' order undone.
std::string preview_png(const Tensor& batch, const Preprocessing& settings);

}  // namespace bakeoff
