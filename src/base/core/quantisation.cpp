#include "base/core/quantisation.hpp"

#include <array>
#include <cmath>

namespace bakeoff {

Tensor Recoding::operator()(const Tensor& tensor) const {
  constexpr std::size_t block = 4096;
  Tensor result{dtype, tensor.shape};
  result.data.reserve(tensor.size() * size_of(dtype));
  for (std::size_t first = 0; first < tensor.size(); first += block) {
    std::vector<double> values = Numbers(tensor).part(first, std::min(block, tensor.size() - first)).copy();
    for (double& value : values) {
      if (from) value = (value - from->zero_point) * from->scale;
      if (to) value = std::nearbyint(value / to->scale) + to->zero_point;
    }
    result.append(Tensor::of(dtype, {std::ssize(values)}, values));
  }
  return result;
}

std::pair<double, double> range_of(const Quantisation& quantisation, DType dtype) {
  const Tensor ends = Tensor::of(dtype, {2}, std::array{-0x1p62, 0x1p62});
  const Tensor real = Recoding{.from = quantisation, .dtype = DType::float64}(ends);
  return {real.at(0), real.at(1)};
}

}  // namespace bakeoff
