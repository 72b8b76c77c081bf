// A race of two equal candidates shows how noisy the machine is.
#include <fmt/core.h>
#include "results/report/sentences.hpp"

#include <cmath>

namespace bakeoff {

std::string noise_sentence(const Record& twins) {
  if (twins.results.size() != 2 || !twins.results[1].ratio)
    return "The twins did not finish, so the noise is unknown.";
  const Ratio& ratio = *twins.results[1].ratio;
  const double half_width = std::log(ratio.high / ratio.value);
  return fmt::format(
      "Two equal candidates measured {:.1f}% apart, ±{:.1f}%. At {} effort this machine resolves differences "
      "of about {:.0f}% or more; "
      "smaller ones come out as a tie or as too close to call.",
      std::abs(ratio.value - 1) * 100, std::expm1(half_width) * 100, twins.method.effort,
      std::ceil(std::expm1(half_width + std::log1p(twins.method.judging.margin)) * 100));
}

}  // namespace bakeoff
