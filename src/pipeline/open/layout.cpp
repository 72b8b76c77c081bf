#include "pipeline/open/layout.hpp"

#include <algorithm>

#include "inputs/workload/workload.hpp"

namespace bakeoff {
namespace {

/// Where the channels are, and where they go.
std::pair<std::size_t, std::size_t> axes_of(ChannelMove move, std::size_t rank) {
  return {move == ChannelMove::to_first ? rank - 1 : 1, move == ChannelMove::to_last ? rank - 1 : 1};
}

template <typename Fits>
ChannelMove first_move(const Shape& shape, Fits fits) {
  if (shape.size() < 3) return ChannelMove::none;
  for (const ChannelMove move : {ChannelMove::none, ChannelMove::to_last, ChannelMove::to_first}) {
    if (fits(moved(shape, move))) return move;
  }
  return ChannelMove::none;
}

}  // namespace

Shape moved(Shape shape, ChannelMove move) {
  const auto [from, to] = axes_of(move, shape.size());
  return with_axis_moved(std::move(shape), from, to);
}

Tensor moved(Tensor tensor, ChannelMove move) {
  const auto [from, to] = axes_of(move, tensor.shape.size());
  return with_axis_moved(std::move(tensor), from, to);
}

ChannelMove move_to_fit(const Shape& shape, const TensorSpec& spec) {
  if (spec.dtype == DType::string) return ChannelMove::none;
  return first_move(shape, [&](const Shape& other) { return shape_conflict(spec, other, false).empty(); });
}

Tensors laid_out_like(const Tensors& expected, Tensors actual) {
  for (std::size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (actual[i].dtype == DType::string) continue;
    const ChannelMove move =
        first_move(actual[i].shape, [&](const Shape& shape) { return shape == expected[i].shape; });
    actual[i] = moved(std::move(actual[i]), move);
  }
  return actual;
}

}  // namespace bakeoff
