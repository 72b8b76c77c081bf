// From a classifier's outputs to its answers. Every backend's outputs are read by these functions alone.
#pragma once

#include <optional>

#include "core/tensor.hpp"

namespace bakeoff {

enum class ScoreKind { logits, log_probabilities, probabilities };

/// Told by whether the scores, or their exponentials, sum to 1 within what 8-bit rounding leaves.
ScoreKind kind_of(std::span<const double> scores);
/// Cross-entropy in nats. A probability of 0 counts as the least normal float.
double loss_of(std::span<const double> scores, ScoreKind kind, std::size_t label);

/// As with argmax, the earlier class wins a tie. NaN wins nothing.
std::size_t top_class(std::span<const double> scores);
/// 0 for the top class. A class whose score is NaN comes last.
std::size_t place_of(std::span<const double> scores, std::size_t label);
/// Whether the top class is three times as likely as the next. Logits can have any scale, so there it must
/// also lead by half their standard deviation.
bool is_confident(std::span<const double> scores);

/// Whether it holds one row of two or more floats for each sample, such as [batch, 10] or [batch, 10, 1, 1].
bool is_row_per_sample(const Tensor& output, std::int64_t batch);
/// The first output that has a row of scores, a class number or a class name for each sample.
std::optional<std::size_t> answer_output(const Tensors& outputs, std::int64_t batch, bool may_be_named);

}  // namespace bakeoff
