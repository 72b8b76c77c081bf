#include "results/check/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bakeoff {
namespace {

constexpr std::size_t shown_values = 6;

}  // namespace

OutputDigest digest(const std::string& name, const Tensor& given,
                    const std::optional<Quantisation>& quantisation) {
  OutputDigest result{name, std::string(name_of(given.dtype)), given.shape};
  const Tensor output = quantisation ? Recoding{quantisation}(given) : given;
  if (output.dtype == DType::string) {
    result.first = output.strings();
    result.first.resize(std::min(shown_values, result.first.size()));
    return result;
  }
  const std::vector<double> values = output.numbers();
  double sum = 0;
  for (const double value : values) {
    if (result.first.size() < shown_values)
      result.first.push_back(is_float(output.dtype) ? fmt::format("{:.4g}", value)
                                                    : fmt::format("{}", value));
    result.not_finite += std::isfinite(value) ? 0 : 1;
    if (!std::isfinite(value)) continue;
    result.least = std::min(value, result.least.value_or(value));
    result.most = std::max(value, result.most.value_or(value));
    sum += value;
  }
  if (result.least) result.mean = sum / static_cast<double>(values.size() - result.not_finite);
  return result;
}

}  // namespace bakeoff
