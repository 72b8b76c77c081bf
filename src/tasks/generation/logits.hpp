// A LogitCheck holds a language model's logits to the reference's, by their mean KL divergence.
#pragma once

#include "base/core/tensor.hpp"
#include "results/check/agreement.hpp"

namespace bakeoff {

inline constexpr double full_precision_kl = 1e-4, lower_precision_kl = 0.1;

/// Returns KL(expected ‖ actual) in nats. Both are logits of one length. It is NaN or infinite if `actual`
/// has no probabilities, or none for a token that is expected.
double kl_of_logits(std::span<const float> expected, std::span<const float> actual);

/// Returns the values of float32 logits, and none for any other tensor.
std::span<const float> logits_in(const Tensor& output);

class LogitCheck {
 public:
  /// Calls come in the order of their passages.
  void add(const Tensor& expected, const Tensor& actual);

  /// The verdict is inconclusive where the interval of the mean covers `limit`.
  Agreement result(double limit) const;

 private:
  std::vector<double> kls_;
  std::uint64_t flips_ = 0;
  std::string misfit_;
};

}  // namespace bakeoff
