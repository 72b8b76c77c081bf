#include "check/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "check/answers.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t shown_values = 6;

std::vector<ClassScore> top_classes(const Tensor& output, std::size_t top,
                                    const std::vector<std::string>& names) {
  const std::vector<double> scores = output.numbers();
  // A quantised model's scores are its probabilities in steps of 1/256.
  std::vector<double> levels = scores;
  for (double& level : levels)
    level = is_float(output.dtype) ? level : (level + (output.dtype == DType::int8 ? 128 : 0)) / 256;
  const ScoreKind kind = kind_of(levels);
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t left, std::size_t right) { return scores[left] > scores[right]; });
  order.resize(std::min(top, order.size()));

  const std::size_t unnamed = scores.size() - names.size();
  std::vector<ClassScore> classes;
  classes.reserve(order.size());
  for (const std::size_t number : order) {
    classes.push_back({static_cast<std::int64_t>(number),
                       unnamed > 1        ? ""
                       : number < unnamed ? "background"
                                          : names[number - unnamed],
                       std::exp(-loss_of(levels, kind, number)), scores[number]});
  }
  return classes;
}

}  // namespace

OutputDigest digest(const std::string& name, const Tensor& output, std::optional<Task> task, std::size_t top,
                    const std::vector<std::string>& class_names) {
  OutputDigest result{name, std::string(name_of(output.dtype)), output.shape};
  if (output.dtype == DType::string) {
    result.first = output.strings();
    result.first.resize(std::min(shown_values, result.first.size()));
    return result;
  }
  const std::vector<double> values = output.numbers();
  double sum = 0;
  for (const double value : values) {
    if (result.first.size() < shown_values)
      result.first.push_back(is_float(output.dtype) ? fmt::format("{:.4g}", value)
                                                    : fmt::format("{}", value));
    result.not_finite += std::isfinite(value) ? 0 : 1;
    if (!std::isfinite(value)) continue;
    result.least = std::min(value, result.least.value_or(value));
    result.most = std::max(value, result.most.value_or(value));
    sum += value;
  }
  if (result.least) result.mean = sum / static_cast<double>(values.size() - result.not_finite);
  const bool is_byte = output.dtype == DType::uint8 || output.dtype == DType::int8;
  if (result.not_finite == 0 &&
      task_of(name, is_byte ? *cast(output, DType::float32) : output, 1, task) == Task::classifier)
    result.classes = top_classes(output, top, class_names);
  return result;
}

}  // namespace bakeoff
