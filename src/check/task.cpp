#include "check/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "check/answers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

/// Every pair of these is compared.
constexpr std::size_t max_neighbours = 512;

double dot(std::span<const double> left, std::span<const double> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

bool says(const std::string& name, std::initializer_list<const char*> words) {
  return std::ranges::any_of(
      words, [text = lower_case(name)](const char* word) { return text.find(word) != std::string::npos; });
}

/// The mean of the rows under these weights, at length 1.
std::vector<double> direction(std::span<const double> rows, std::size_t width,
                              std::span<const double> weights) {
  std::vector<double> sum(width);
  for (std::size_t i = 0; i < rows.size(); ++i)
    sum[i % width] += rows[i] * (weights.empty() ? 1 : weights[i / width]);
  if (const double length = std::sqrt(dot(sum, sum)); length > 0) {
    for (double& value : sum) value /= length;
  }
  return sum;
}

std::vector<std::size_t> nearest_neighbours(std::span<const std::vector<double>> points) {
  std::vector<std::size_t> nearest(points.size());
  std::vector<double> best(points.size(), -HUGE_VAL);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double cosine = dot(points[i], points[j]);
      for (const auto& [from, to] : {std::pair(i, j), std::pair(j, i)}) {
        if (cosine > best[from]) std::tie(best[from], nearest[from]) = std::pair(cosine, to);
      }
    }
  }
  return nearest;
}

}  // namespace

Task task_of(const std::string& name, const Tensor& output, std::int64_t batch, std::optional<Task> asked) {
  const bool is_row = is_row_per_sample(output, batch);
  const bool may_embed = is_row || (output.shape.size() == 3 && output.shape[0] == batch);
  if (asked) return (asked == Task::embedding ? may_embed : is_row) ? *asked : Task::other;
  if (may_embed && says(name, {"embed", "hidden", "pool", "feature"})) return Task::embedding;
  if (!is_row || says(name, {"box"})) return Task::other;
  const auto values = output.numbers();
  const auto first = std::span(values).first(values.size() / static_cast<std::size_t>(batch));
  const bool has_length_1 = std::abs(dot(first, first) - 1) < 1e-3;
  return has_length_1 && kind_of(first) == ScoreKind::logits ? Task::embedding : Task::classifier;
}

void TaskMeter::add(const Tensor& expected, const Tensor& actual, const Tensor* mask) {
  if (!is_float(expected.dtype) || expected.dtype != actual.dtype || expected.shape != actual.shape ||
      expected.size() == 0)
    return;
  if (figures_.samples == 0) {
    figures_.task = task_of(name_, expected, batch_, asked_);
    shape_ = expected.shape;
  }
  keeps_shape_ = keeps_shape_ && expected.shape == shape_;
  if (!keeps_shape_) return;
  const auto want = expected.numbers(), got = actual.numbers();
  const std::size_t rows = !shape_.empty() && shape_[0] == batch_ ? static_cast<std::size_t>(batch_) : 1;
  const std::size_t size = want.size() / rows;
  const bool has_tokens = !is_row_per_sample(expected, batch_) && shape_.size() == 3;
  const bool is_masked = has_tokens && mask != nullptr && mask->shape == Shape{shape_[0], shape_[1]};
  const auto weights = is_masked ? mask->numbers() : std::vector<double>{};

  for (std::size_t row = 0; row < rows && figures_.samples < most_samples_; ++row) {
    const auto part = [&](const std::vector<double>& all) {
      return Values(all).subspan(row * (all.size() / rows), all.size() / rows);
    };
    if (figures_.task == Task::embedding) {
      add_embedding(part(want), part(got), has_tokens ? static_cast<std::size_t>(shape_[2]) : size,
                    part(weights));
    } else {
      add_sample(part(want), part(got));
    }
    if (figures_.task == Task::classifier && top_class(part(want)) != top_class(part(got))) {
      ++figures_.flips;
      figures_.confident_flips += is_confident(part(want)) ? 1 : 0;
    }
  }
  if (figures_.task != Task::embedding) add_channels(shape_, want, got);
}

void TaskMeter::add_sample(Values want, Values got) {
  ++figures_.samples;
  want_sums_.resize(want.size());
  got_sums_.resize(want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (!std::isfinite(want[i]) || !std::isfinite(got[i])) continue;
    want_sums_[i] += want[i];
    got_sums_[i] += got[i];
    want_squares_ += want[i] * want[i];
    got_squares_ += got[i] * got[i];
    products_ += want[i] * got[i];
  }
}

void TaskMeter::add_embedding(Values want, Values got, std::size_t width, Values weights) {
  auto wanted = direction(want, width, weights), given = direction(got, width, weights);
  add_sample(wanted, given);
  const double product = dot(wanted, given);
  const double cosine = wanted == given ? 1 : std::isfinite(product) ? product : 0;
  const double mean = figures_.cosine_mean.value_or(0);
  figures_.cosine_mean = mean + (cosine - mean) / static_cast<double>(figures_.samples);
  figures_.cosine_min = std::min(figures_.cosine_min.value_or(1), cosine);
  if (wanted_.size() == max_neighbours) return;
  wanted_.push_back(std::move(wanted));
  given_.push_back(std::move(given));
}

/// Channels lie along axis 1 or the last axis.
void TaskMeter::add_channels(const Shape& shape, Values want, Values got) {
  for (std::size_t axis = 1; want_sums_.size() > 1 && axis < shape.size(); ++axis) {
    const bool is_known = std::ranges::count(axes_, axis, [](const auto& entry) { return entry.first; }) > 0;
    if (!is_known && (axis == 1 || axis + 1 == shape.size()) && shape[axis] > 1 &&
        shape[axis] <= max_channels)
      axes_.emplace_back(axis, static_cast<std::size_t>(shape[axis]));
  }
  for (auto& [axis, channels] : axes_) {
    const std::size_t stride =
        element_count({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
    for (std::size_t i = 0; i < want.size(); ++i) {
      if (!std::isfinite(want[i]) || !std::isfinite(got[i])) continue;
      Channel& own = channels[i / stride % channels.size()];
      if (own.count == 0) own = {0, 0, want[i], want[i], got[i], got[i]};
      own = {own.squared_size + want[i] * want[i],
             own.squared_error + (got[i] - want[i]) * (got[i] - want[i]),
             std::min(own.least, want[i]),
             std::max(own.most, want[i]),
             std::min(own.least_given, got[i]),
             std::max(own.most_given, got[i]),
             own.count + 1};
    }
  }
}

std::string TaskMeter::collapsed_channel() const {
  const auto scale_of = [](const Channel& channel) { return std::max(-channel.least, channel.most); };
  for (const auto& [axis, channels] : axes_) {
    const double scale = scale_of(std::ranges::max(channels, {}, scale_of));
    // Among probabilities, those that are always near 0 lose nothing by becoming 0.
    if (std::ranges::min(channels, {}, &Channel::least).least >= 0 && scale <= 1.001) return "";
    for (std::size_t index = 0; index < channels.size(); ++index) {
      const Channel& own = channels[index];
      const bool is_lost = own.count >= min_channel_values && own.squared_error > own.squared_size / 2;
      const bool is_flat = own.least_given == own.most_given && own.most - own.least > 1e-7 * scale;
      if (is_lost && scale_of(own) < scale / 20 && (is_flat || scale_of(own) > 1e-4 * scale)) {
        return fmt::format("loses channel {} of axis {}, whose values reach {} beside others of {}", index,
                           axis, format_error(scale_of(own)), format_error(scale));
      }
    }
  }
  return "";
}

std::optional<TaskFigures> TaskMeter::result() const {
  if (figures_.samples == 0 || !keeps_shape_) return std::nullopt;
  TaskFigures figures = figures_;
  const auto count = static_cast<double>(figures.samples);
  const double centre = dot(want_sums_, want_sums_) / count, cross = dot(want_sums_, got_sums_) / count;
  const double spread = want_squares_ - centre, given_spread = got_squares_ - 2 * cross + centre;
  if (spread > 1e-12 * want_squares_ && std::isfinite(spread + given_spread)) {
    figures.centred_cosine = given_spread > 0 ? (products_ - cross) / std::sqrt(spread * given_spread) : 0;
    figures.unrelated_l2 = std::sqrt(2 * spread * count / (count - 1) / want_squares_);
  }
  if (wanted_.size() > 2) {
    const auto before = nearest_neighbours(wanted_), after = nearest_neighbours(given_);
    figures.same_neighbours =
        std::inner_product(before.begin(), before.end(), after.begin(), 0.0, std::plus{}, std::equal_to{}) /
        static_cast<double>(before.size());
  }
  figures.collapsed = collapsed_channel();
  return figures;
}

}  // namespace bakeoff
