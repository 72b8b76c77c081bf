// A digest gives what one sample's outputs say, in a few numbers.
#pragma once

#include "base/core/quantisation.hpp"

namespace bakeoff {

struct OutputDigest {
  std::string name, dtype;
  Shape shape;
  std::optional<double> least, mean, most;  ///< These are of the finite values, if there are any.
  std::uint64_t not_finite = 0;
  std::vector<std::string> first;  ///< The first few values.
};

OutputDigest digest(const std::string& name, const Tensor& given,
                    const std::optional<Quantisation>& quantisation);

}  // namespace bakeoff
