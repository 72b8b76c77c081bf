// A quantisation makes whole numbers stand for real ones, as at the ends of a quantised model.
#pragma once

#include "base/core/tensor.hpp"

namespace bakeoff {

/// A real value is (whole − zero_point) × scale.
struct Quantisation {
  double scale = 1;
  double zero_point = 0;

  bool operator==(const Quantisation&) const = default;
};

/// It changes how real values are held. A side without a quantisation holds them as they are.
struct Recoding {
  std::optional<Quantisation> from, to;
  DType dtype = DType::float32;  ///< The result has this type.

  /// Rounds a half to the even step, and clamps to the type's range, as ONNX's QuantizeLinear does.
  Tensor operator()(const Tensor& tensor) const;
};

/// The least and the most real value that the type can stand for.
std::pair<double, double> range_of(const Quantisation& quantisation, DType dtype);

}  // namespace bakeoff
