#include "results/check/sensitivity.hpp"

#include <algorithm>
#include <cmath>

namespace bakeoff {
namespace {

/// A value that a rounding of the inputs moves by this share of itself is mostly rounding.
constexpr double unstable_share = 1e-3;

}  // namespace

double distance_between(const Tensor& answer, const Tensor& other) {
  if (answer.shape != other.shape || answer.dtype != other.dtype) return HUGE_VAL;
  if (!is_float(answer.dtype)) return answer == other ? 0 : HUGE_VAL;
  const std::vector<double> own = answer.numbers(), others = other.numbers();
  double error = 0, size = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (std::isfinite(own[i]) != std::isfinite(others[i])) return HUGE_VAL;
    if (!std::isfinite(own[i])) continue;
    error += (others[i] - own[i]) * (others[i] - own[i]);
    size += own[i] * own[i];
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

Sensitivity sensitivity_of(const Tensor& answer, const Tensors& resampled, const Tensors& jittered) {
  Sensitivity found;
  if (!is_float(answer.dtype)) return found;
  const auto is_alike = [&](const Tensor& other) {
    return other.shape == answer.shape && other.dtype == answer.dtype;
  };
  const std::vector<double> values = answer.numbers();
  found.sizes.resize(values.size());
  double squares = 0;
  for (const Tensor& other : resampled) {
    squares += std::pow(std::min(1.0, distance_between(answer, other)), 2);
    const std::vector<double> others = is_alike(other) ? other.numbers() : std::vector<double>{};
    for (std::size_t i = 0; i < others.size(); ++i) {
      if (std::isfinite(others[i])) found.sizes[i] = std::max(found.sizes[i], std::abs(others[i]));
    }
  }
  if (!resampled.empty()) found.signal = std::sqrt(squares / static_cast<double>(resampled.size()));
  for (const Tensor& other : jittered) {
    if (!is_alike(other)) continue;
    double noise = found.noise.value_or(0);
    const std::vector<double> others = other.numbers();
    for (std::size_t i = 0; i < others.size(); ++i) {
      const double move = std::abs(others[i] - values[i]);
      if (std::isfinite(move) && move > unstable_share * std::max(found.sizes[i], std::abs(values[i])))
        noise = std::max(noise, move);
    }
    found.noise = noise;
  }
  return found;
}

}  // namespace bakeoff
