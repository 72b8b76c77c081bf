// This file normalises an array of bytes for an input that takes real values.
#pragma once

#include "inputs/formats/array.hpp"
#include "inputs/image/preprocessing.hpp"
#include "inputs/model/description.hpp"

namespace bakeoff {

/// Returns whether the samples are bytes that reach past 127, as pixels do and counts or flags seldom do.
bool looks_like_pixels(const Array& samples);

/// The axis of three channels, next to the samples' axis or last.
std::optional<std::size_t> channel_axis(const Shape& shape);

/// Returns what each byte becomes in samples of this shape, as a row of 256 floats for each channel.
/// `values` has a scale, a mean and a std. Throws InputError.
Tensor values_of_bytes(const Shape& shape, const PixelSettings& values);

/// The result has those values, and is read on demand.
Array normalised(Array bytes, const PixelSettings& values);

}  // namespace bakeoff
