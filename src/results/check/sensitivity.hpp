// A sensitivity is how a reference's output moves with its inputs, and so how closely it can be judged.
#pragma once

#include "base/core/tensor.hpp"

namespace bakeoff {

struct Sensitivity {
  std::vector<double> sizes;  ///< Each value's largest magnitude on inputs like the given ones.
  double signal = 0;          ///< The relative L2 distance between the answers to two such inputs.
  /// The values that are mere rounding move this far when the inputs move by a rounding, if that is known.
  std::optional<double> noise;
};

/// Returns the relative L2 distance over the finite values. It is infinite if the two differ in shape or in
/// where they are finite, and if whole numbers or text differ at all.
double distance_between(const Tensor& answer, const Tensor& other);

/// `resampled` are its answers to inputs that were drawn from the given ones, and `jittered` those to the
/// given ones moved by a rounding or two.
Sensitivity sensitivity_of(const Tensor& answer, const Tensors& resampled, const Tensors& jittered);

}  // namespace bakeoff
