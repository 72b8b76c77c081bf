#include "check/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/error.hpp"

namespace bakeoff {
namespace {

double cross_entropy(const std::vector<double>& scores, std::size_t label) {
  const bool are_probabilities = std::ranges::min(scores) >= 0 &&
                                 std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < 0.02;
  if (are_probabilities) return -std::log(std::max<double>(scores[label], std::numeric_limits<float>::min()));
  // Log-softmax leaves log-probabilities as they are.
  const double largest = std::ranges::max(scores);
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - largest);
  return std::log(sum) + largest - scores[label];
}

}  // namespace

void Scorecard::add(const Tensors& outputs, std::int64_t batch) {
  const auto rows = static_cast<std::size_t>(batch);
  const bool named = labels_.dtype == DType::string;
  const auto answer = std::ranges::find_if(outputs, [&](const Tensor& output) {
    if (output.shape.empty() || output.shape[0] != batch || (output.dtype == DType::string) != named)
      return false;
    const std::size_t width = output.size() / rows;
    const bool is_one_row =
        std::ranges::count(std::span(output.shape).subspan(1), static_cast<std::int64_t>(width)) > 0;
    return is_float(output.dtype) ? width > 1 && is_one_row : width == 1;
  });
  if (answer == outputs.end()) {
    throw InputError("--labels needs an output with {} for each sample, and the model has none{}",
                     named ? "a class name" : "a row of scores or a class number",
                     named ? "; give class numbers" : "");
  }
  const auto given_names = named ? answer->strings() : std::vector<std::string>{};
  for (std::size_t row = 0; row < rows && !is_complete(); ++row, ++seen_) {
    if (is_float(answer->dtype)) {
      add_scores(*answer, row, answer->size() / rows);
    } else if (named ? given_names[row] == names_[seen_] : answer->at(row) == labels_.at(seen_)) {
      ++first_;
    }
  }
}

void Scorecard::add_scores(const Tensor& scores, std::size_t row, std::size_t classes) {
  for (std::size_t sample = 0; classes_ != classes && sample < labels_.size(); ++sample) {
    if (labels_.at(sample) < 0 || labels_.at(sample) >= static_cast<double>(classes)) {
      throw InputError("--labels: sample {} has class {}, but the model's classes are 0 to {}", sample + 1,
                       labels_.at(sample), classes - 1);
    }
  }
  classes_ = classes;
  std::vector<double> values(classes);
  for (std::size_t i = 0; i < classes; ++i) values[i] = scores.at(row * classes + i);
  const auto label = static_cast<std::size_t>(labels_.at(seen_));
  // As with argmax, the earlier class wins a tie. NaN wins nothing.
  std::size_t ahead = 0;
  for (std::size_t i = 0; i < classes; ++i)
    ahead += (i < label ? values[i] < values[label] : values[i] <= values[label]) ? 0 : 1;
  first_ += ahead == 0 ? 1 : 0;
  in_five_ += ahead < 5 ? 1 : 0;
  loss_ += cross_entropy(values, label);
}

Accuracy Scorecard::result() const {
  const auto count = static_cast<double>(seen_);
  Accuracy accuracy{seen_, static_cast<double>(first_) / count};
  if (classes_ > 5) accuracy.top5 = static_cast<double>(in_five_) / count;
  if (classes_ > 0) accuracy.loss = loss_ / count;
  return accuracy;
}

}  // namespace bakeoff
