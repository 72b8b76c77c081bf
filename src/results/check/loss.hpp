// A loss is one number for how far a candidate's answers are from the reference's, by which searches compare.
#pragma once

#include "results/check/agreement.hpp"

namespace bakeoff {

struct Loss {
  /// The value is this figure of the task, or what it lacks of 1. Without one, it is the largest relative
  /// error of an output.
  std::string figure;
  double value = 0;
};

/// Losses within this factor of each other are too near to choose by.
inline constexpr double alike_loss = 1.1;

Loss loss_of(const Agreement& agreement);

/// Returns whether the loss grows with the square of an error in the outputs, and not in proportion to it.
inline bool grows_as_square(const std::string& figure) { return figure == "kl" || figure == "cosine"; }

/// Returns what people call a loss, such as "mean KL" or "loss of cosine".
std::string loss_label(const std::string& figure);
std::string format_loss(double loss);

}  // namespace bakeoff
