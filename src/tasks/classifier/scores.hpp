// These functions read one sample's row of class scores.
#pragma once

#include <cmath>
#include "base/core/tensor.hpp"

namespace bakeoff {

enum class ScoreKind { logits, log_probabilities, probabilities };

/// The kind follows from whether the scores, or their exponentials, sum to 1 within `slack`. The default
/// allows for 8-bit rounding.
ScoreKind kind_of(std::span<const double> scores, std::optional<double> slack = {});
/// Returns the cross-entropy in nats. A probability of 0 counts as the least normal float.
double loss_of(std::span<const double> scores, ScoreKind kind, std::size_t label);

/// The top class has place 0. A class whose score is NaN comes last.
std::size_t place_of(std::span<const double> scores, std::size_t label);
/// Returns whether the top class is three times as likely as the next.
bool is_confident(std::span<const double> probabilities);

/// Returns logits or log-probabilities as probabilities.
std::vector<double> softmax(std::span<const double> scores);
inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

/// Returns the KL divergence of `own` from `reference` in nats. Both are probabilities. One that was rounded
/// to 0 counts as half an 8-bit step, if `may_be_rounded`.
double kl_divergence(std::span<const double> reference, std::span<const double> own, bool may_be_rounded);

}  // namespace bakeoff
