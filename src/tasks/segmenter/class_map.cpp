#include "tasks/segmenter/class_map.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

/// A float counts a run exactly up to this length.
constexpr float longest_run = 1 << 24;

}  // namespace

Answer runs_in(const MapLayout& layout, const Tensor& output) {
  Answer runs;
  for (const int cell : layout.classes_in({output.data.data(), output.dtype, output.shape})) {
    const auto number = static_cast<float>(cell);
    if (runs.empty() || runs[runs.size() - 2] != number || runs.back() == longest_run)
      append(runs, std::array{number, 0.0F});
    ++runs.back();
  }
  return runs;
}

std::vector<int> cells_of(const Answer& runs) {
  std::vector<int> classes;
  for (std::size_t at = 0; at + 1 < runs.size(); at += 2)
    classes.insert(classes.end(), static_cast<std::size_t>(runs[at + 1]), static_cast<int>(runs[at]));
  return classes;
}

std::optional<MapLayout> map_layout(const TaskQuestion& question, std::size_t output) {
  const auto picture = question.picture();
  auto shape = question.sample_shape(output);
  const DType dtype = question.outputs[output].dtype;
  if (!picture || !shape || dtype == DType::string || shape->size() < 2 || shape->size() > 3)
    return std::nullopt;
  if (shape->size() == 2) shape->insert(shape->begin(), 1);
  const auto has_proportions = [&](std::int64_t height, std::int64_t width) {
    return std::min(height, width) >= 4 && std::abs(height * picture->width - width * picture->height) <
                                               std::max(picture->width, picture->height);
  };
  const bool is_first = has_proportions((*shape)[1], (*shape)[2]);
  if (!is_first && !has_proportions((*shape)[0], (*shape)[1])) return std::nullopt;
  const auto side = [&](std::size_t axis) {
    return static_cast<std::size_t>((*shape)[(axis + (is_first ? 1 : 0)) % 3]);
  };
  MapLayout layout{side(0), side(1), side(2), !is_first, false, *picture};
  if (layout.channels > 1) return layout;

  const std::vector<double> values = question.first_values(output);
  layout.is_probability =
      question.spec_of(output).origin.is_sigmoid || (are_shares(values) && !question.says(output, {"logit"}));
  if (!is_float(dtype) && !question.spec_of(output).quantisation) layout.channels = 0;
  return layout;
}

Statistic iou_statistic(std::vector<Overlaps> samples, std::vector<int> classes) {
  return [samples = std::move(samples), classes = std::move(classes)](std::span<const double> weights) {
    Overlaps sums;
    Overlap all;
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
      for (const auto& [number, own] : samples[sample]) {
        for (Overlap* sum : {&sums[number], &all})
          *sum = {sum->shared + weights[sample] * own.shared, sum->wanted + weights[sample] * own.wanted,
                  sum->given + weights[sample] * own.given};
      }
    }
    std::vector figures{0.0, all.shared / all.wanted};
    double counted = 0;
    for (const int number : classes) {
      const Overlap& sum = sums[number];
      const double iou =
          figures.emplace_back(sum.wanted > 0 ? sum.shared / (sum.wanted + sum.given - sum.shared) : NAN);
      figures[0] += sum.wanted > 0 ? iou : 0;
      counted += sum.wanted > 0 ? 1 : 0;
    }
    figures[0] /= counted;
    return figures;
  };
}

}  // namespace bakeoff
