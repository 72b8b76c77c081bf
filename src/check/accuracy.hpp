// Scores a classifier's answers against labels, a batch at a time.
#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor.hpp"

namespace bakeoff {

struct Accuracy {
  std::uint64_t samples = 0;
  double top1 = 0;
  std::optional<double> top5;  ///< With more than five classes.
  std::optional<double> loss;  ///< Mean cross-entropy, in nats. Nothing if the model gives no scores.
};

/// The first output that has a row of scores or a label for each sample is the answer. Scores may be logits,
/// log-probabilities or probabilities.
class Scorecard {
 public:
  /// One integer or string for each sample. They must outlive it.
  explicit Scorecard(const Tensor& labels)
      : labels_(labels),
        names_(labels.dtype == DType::string ? labels.strings() : std::vector<std::string>{}) {}

  /// The answers to the next `batch` samples; those past the last label are ignored. Throws InputError if the
  /// labels and the outputs do not fit each other.
  void add(const Tensors& outputs, std::int64_t batch);
  bool is_complete() const { return seen_ == labels_.size(); }
  Accuracy result() const;

 private:
  void add_scores(const Tensor& scores, std::size_t row, std::size_t classes);

  const Tensor& labels_;
  std::vector<std::string> names_;
  std::size_t seen_ = 0, first_ = 0, in_five_ = 0, classes_ = 0;
  double loss_ = 0;
};

}  // namespace bakeoff
