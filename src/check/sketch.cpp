#include "check/sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bakeoff {
namespace {

constexpr std::size_t buckets = 16;

/// SplitMix64's last step.
std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

/// Values that must be equal count as far apart however near they are.
double token_of(double value) {
  return static_cast<double>(scrambled(std::bit_cast<std::uint64_t>(value) + 1) >> 11) * 0x1p-53;
}

}  // namespace

Sketch sketch_of(const Tensors& tensors) {
  Sketch sketch;
  for (const Tensor& tensor : tensors) {
    std::vector<double>& sums = sketch.emplace_back(buckets);
    const bool is_text = tensor.dtype == DType::string, is_exact = !is_float(tensor.dtype);
    for (std::size_t i = 0; i < (is_text ? tensor.data.size() : tensor.size()); ++i) {
      double value = is_text ? static_cast<double>(tensor.data[i]) : tensor.at(i);
      if (is_exact || !(std::abs(value) < 1e150)) value = std::isnan(value) ? 1 : token_of(value);
      const std::uint64_t place = scrambled(std::uint64_t{i} + 1);
      sums[static_cast<std::size_t>(place % buckets)] += (place >> 63) != 0 ? value : -value;
    }
  }
  return sketch;
}

double sketch_distance(const Sketch& expected, const Sketch& actual) {
  if (expected.size() != actual.size()) return HUGE_VAL;
  double worst = 0;
  for (std::size_t tensor = 0; tensor < expected.size(); ++tensor) {
    if (expected[tensor].size() != actual[tensor].size()) return HUGE_VAL;
    double error = 0, size = 0;
    for (std::size_t i = 0; i < expected[tensor].size(); ++i) {
      error = std::hypot(error, expected[tensor][i] - actual[tensor][i]);
      size = std::hypot(size, expected[tensor][i]);
    }
    if (error > 0) worst = std::max(worst, error / size);
  }
  return worst;
}

}  // namespace bakeoff
