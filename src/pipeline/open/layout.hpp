// These functions line up two sources of one model that keep their channels at different ends (NCHW, NHWC).
#pragma once

#include "inputs/model/description.hpp"

namespace bakeoff {

enum class ChannelMove { none, to_last, to_first };

/// The shape must have three axes or more, unless the move is none.
Shape moved(Shape shape, ChannelMove move);
Tensor moved(Tensor tensor, ChannelMove move);

/// Returns the move after which an input that has this spec takes this shape, or none if no move helps.
ChannelMove move_to_fit(const Shape& shape, const TensorSpec& spec);

/// Moves the channels of each output whose shape is then, and only then, the expected one's.
Tensors laid_out_like(const Tensors& expected, Tensors actual);

}  // namespace bakeoff
