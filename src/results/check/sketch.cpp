#include "results/check/sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bakeoff {
namespace {

constexpr std::size_t buckets = 16;
constexpr std::uint64_t most_sketched_calls = 64;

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

void add_to(Sketch& sketch, const Tensors& tensors, std::uint64_t call) {
  sketch.resize(std::max(sketch.size(), tensors.size()), std::vector<double>(buckets));
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const Tensor& tensor = tensors[index];
    std::vector<double>& sums = sketch[index];
    const bool is_text = tensor.dtype == DType::string, is_exact = !is_float(tensor.dtype);
    for (std::size_t i = 0; i < (is_text ? tensor.data.size() : tensor.size()); ++i) {
      double value = is_text ? static_cast<double>(tensor.data[i]) : tensor.at(i);
      if (is_exact || !(std::abs(value) < 1e150)) value = std::isnan(value) ? 1 : token_of(value);
      const std::uint64_t place = scrambled((call << 48) + i + 1);
      sums[static_cast<std::size_t>(place % buckets)] += (place >> 63) != 0 ? value : -value;
    }
  }
}

}  // namespace

Sketch sketch_of(const Tensors& tensors) {
  Sketch sketch;
  add_to(sketch, tensors, 0);
  return sketch;
}

void Sketcher::add(const Tensors& call) {
  if (calls_ == most_sketched_calls) return;
  add_to(sums_, call, calls_++);
  if (calls_ == 1) first_ = sums_;
  if (calls_ == std::uint64_t{4} << (2 * longer_.size())) longer_.push_back(sums_);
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

double sketch_distance(const std::vector<Sketch>& expected, const std::vector<Sketch>& actual) {
  double worst = 0;
  for (std::size_t length = 0; length < std::min(expected.size(), actual.size()); ++length)
    worst = std::max(worst, sketch_distance(expected[length], actual[length]));
  return worst;
}

}  // namespace bakeoff
