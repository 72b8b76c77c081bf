#include "tasks/embedding/embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include "base/core/lists.hpp"
#include "base/core/text.hpp"
#include "tasks/other/drift.hpp"
#include "tasks/other/other.hpp"

namespace bakeoff {
namespace {

/// A cosine may lack this much of 1.
constexpr double mean_cosine_slack = 0.01, least_cosine_slack = 0.02;
constexpr std::size_t neighbours = 10;
constexpr double least_kept_neighbours = 0.8;
constexpr std::size_t max_embedding_width = 1 << 17;

double cosine_of(const Answer& one, const Answer& other) {
  return one == other ? 1
                      : std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0, std::plus{},
                                              [](double left, double right) { return left * right; });
}

/// Returns a sample's cosine with each other one. Its own place holds the least value.
std::vector<double> cosines_from(std::span<const Answer> all, std::size_t sample) {
  std::vector<double> cosines = mapped(all, [&](const Answer& other) {
    const double cosine = cosine_of(all[sample], other);
    return std::isnan(cosine) ? -1 : cosine;
  });
  cosines[sample] = -2;
  return cosines;
}

std::vector<std::size_t> nearest_first(const std::vector<double>& cosines) {
  std::vector<std::size_t> order(cosines.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t one, std::size_t other) { return cosines[one] > cosines[other]; });
  return order;
}

class Embedding final : public Task {
 public:
  Embedding(std::size_t width, Pooling pooling) : width_(width), pooling_(std::move(pooling)) {}

  Answer read(const Sample& sample) const override {
    const std::vector<double> values = sample.output.numbers();
    const bool is_masked = values.size() > width_ && sample.mask.size() * width_ == values.size();
    std::vector<std::size_t> tokens;
    for (std::size_t token = 0; token < values.size() / width_; ++token) {
      if (!is_masked || sample.mask[token] != 0) tokens.push_back(token);
    }
    if (!tokens.empty() && pooling_.kind != "mean")
      tokens = {pooling_.kind == "cls" ? tokens.front() : tokens.back()};
    std::vector<double> sum(width_);
    for (const std::size_t token : tokens)
      std::ranges::transform(sum, std::span(values).subspan(token * width_, width_), sum.begin(),
                             std::plus{});
    if (const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
        length > 0) {
      for (double& value : sum) value /= length;
    }
    return narrowed(sum);
  }

  void compare(AnswerComparison& comparison) const override {
    TaskFigures& figures = comparison.figures;
    std::vector<double> cosines;
    CentredSums centred;
    for (std::size_t sample = 0; sample < comparison.own.size(); ++sample) {
      cosines.push_back(std::min(1.0, cosine_of(comparison.reference[sample], comparison.own[sample])));
      centred.add(comparison.reference[sample], comparison.own[sample]);
    }
    const auto centred_cosine = centred.report(figures);
    const Interval mean = clamped(mean_of(cosines), -1, 1);
    figures.cosine_mean = mean.value;
    figures.cosine_min = std::ranges::min(cosines);

    // --min-agreement replaces the limit on the mean, and the other limits keep their proportions to it.
    const TaskLimits& limits = comparison.limits;
    const double scale =
        limits.agreement
            ? (1 - *limits.agreement) / (1 - cosine_limit(limits, mean_cosine_slack)) * limits.strictness
            : 1;
    const double limit = cosine_limit(limits, mean_cosine_slack * scale);
    comparison.hold_above("cosine", mean, limit);
    const double least = cosine_limit(limits, least_cosine_slack * scale);
    add_once(comparison.finding.limits, fmt::format("no sample with a cosine under {:.4g}", least));
    if (figures.cosine_min < least)
      comparison.fail(fmt::format("has a sample with a cosine of {:.4f}, under the limit of {:.4g}",
                                  *figures.cosine_min, least));
    if (centred_cosine)
      comparison.hold_above("centred_cosine", *centred_cosine,
                            cosine_limit(limits, centred_cosine_slack * scale));
    compare_neighbours(comparison, 1 - (1 - least_kept_neighbours) *
                                           std::min(5.0, std::sqrt((1 - limit) / mean_cosine_slack)));
  }

  double distance(const Answer& reference, const Answer& own) const override {
    return 1 - cosine_of(reference, own);
  }

  Prediction predict(const Answer& answer, std::size_t /*sample*/, std::size_t /*top*/) const override {
    return {.embedding = answer};
  }

  std::string describe(TaskFile& file) const override {
    file.width = width_;
    file.pooling = pooling_.kind;
    file.normalises = pooling_.normalises;
    return pooling_.gap;
  }

 private:
  /// A neighbour that is as near as the last one that counts is as good, as a repeated sample is.
  static void compare_neighbours(AnswerComparison& comparison, double limit) {
    const std::size_t samples = comparison.own.size();
    if (samples < 3) return;
    std::vector<double> kept;
    double same_nearest = 0;
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const std::vector<double> before = cosines_from(comparison.reference, sample);
      const std::vector<std::size_t> wanted = nearest_first(before),
                                     given = nearest_first(cosines_from(comparison.own, sample));
      const auto is_among = [&](std::size_t count, std::size_t other) {
        return before[other] >= before[wanted[count - 1]] - 1e-6;
      };
      same_nearest += is_among(1, given.front()) ? 1 : 0;
      if (samples <= 2 * neighbours) continue;
      kept.push_back(static_cast<double>(std::ranges::count_if(
                         std::span(given).first(neighbours),
                         [&](std::size_t other) { return is_among(neighbours, other); })) /
                     neighbours);
    }
    comparison.figures.same_neighbours = same_nearest / static_cast<double>(samples);
    if (!kept.empty()) comparison.hold_above("neighbours", clamped(mean_of(kept), 0, 1), limit);
  }

  std::size_t width_;
  Pooling pooling_;
};

}  // namespace

std::unique_ptr<Task> as_embedding(const TaskQuestion& question, std::size_t output, bool is_asked) {
  const auto shape = question.sample_shape(output);
  const std::size_t row = question.row_width(output);
  const bool has_tokens = row == 0 && shape && shape->size() == 2 && is_float(question.outputs[output].dtype);
  const std::size_t width = has_tokens ? static_cast<std::size_t>(shape->back()) : row;
  if (width < 2 || width > max_embedding_width) return nullptr;

  const std::vector<double> values = has_tokens ? std::vector<double>{} : question.first_values(output);
  // A sure classifier's probabilities have length 1 too.
  const bool has_length_1 =
      std::abs(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) - 1) < 1e-3 &&
      (std::ranges::min(values) < -1e-3 || std::reduce(values.begin(), values.end()) > 1.5);
  const bool is_named = question.says(output, {"embed", "hidden", "pool", "feature"});
  if (!is_asked && !is_named && !has_length_1) return nullptr;

  Pooling pooling = has_tokens ? question.model.pooling.value_or(Pooling{}) : Pooling{};
  if (!question.request.pooling.empty()) pooling = {question.request.pooling, pooling.normalises};
  if (has_tokens && !question.model.pooling && question.request.pooling.empty())
    pooling.gap = "no file says how the tokens' embeddings become one; give --pooling mean, cls or last";
  if (const auto& files = question.model.pooling; files && !files->prompt.empty())
    pooling.gap = fmt::format("sentence-transformers puts \"{}\" before each text, and bakeoff does not",
                              one_line(files->prompt, 60));
  auto task = std::make_unique<Embedding>(width, pooling);
  task->kind = TaskKind::embedding;
  task->outputs = {output};
  task->why = is_named ? "of its name" : "each sample's values have length 1";
  return task;
}

}  // namespace bakeoff
