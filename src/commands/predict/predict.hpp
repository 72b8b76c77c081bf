// Predicting has each candidate answer each sample once. Nothing is compared or timed.
#pragma once

#include "pipeline/evaluate/problem.hpp"

namespace bakeoff {

/// This is what one candidate makes of one sample.
struct Predicted {
  const Row& row;
  const Given& given;
  std::size_t index;  ///< The sample has this place in `given`.
  const Tasks& tasks;
  std::vector<Prediction> predictions;  ///< Each task has one.
  Tensors outputs;  ///< These are its part of a call's, wherever their axis 0 is the batch.
};
using TakeAnswer = std::function<void(Predicted)>;

/// Each prediction has at most `top` classes. The rows that gave no answers have their status and reason.
std::vector<Row> predict(const Problem& problem, std::size_t top, const TakeAnswer& take);

}  // namespace bakeoff
