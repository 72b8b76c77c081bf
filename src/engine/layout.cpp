#include "engine/layout.hpp"

#include <algorithm>

#include "data/workload.hpp"

namespace bakeoff {
namespace {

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
  if (move != ChannelMove::none)
    std::rotate(shape.begin() + 1, move == ChannelMove::to_last ? shape.begin() + 2 : shape.end() - 1,
                shape.end());
  return shape;
}

Tensor moved(Tensor tensor, ChannelMove move) {
  if (move == ChannelMove::none) return tensor;
  // Each sample is a matrix of channels by pixels, or the reverse, and is transposed.
  Tensor result = Tensor::zeros(tensor.dtype, moved(tensor.shape, move));
  if (tensor.size() == 0) return result;
  const std::size_t sample = tensor.size() / static_cast<std::size_t>(tensor.shape[0]);
  const std::size_t columns = move == ChannelMove::to_last
                                  ? sample / static_cast<std::size_t>(tensor.shape[1])
                                  : static_cast<std::size_t>(tensor.shape.back());
  const std::size_t rows = sample / columns;
  const std::size_t width = size_of(tensor.dtype);
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    const std::size_t within = index % sample;
    const std::size_t place = index - within + within % columns * rows + within / columns;
    std::copy_n(&tensor.data[index * width], width, &result.data[place * width]);
  }
  return result;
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
