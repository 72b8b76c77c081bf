#include "tasks/other/drift.hpp"

#include <algorithm>
#include <numeric>

#include <utility>
#include "base/core/lists.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {
namespace {

/// A map is cut into this many strips each way. The loss of one such region adds only 0.06 to the whole
/// error.
constexpr std::size_t region_strips = 16;

double dot_product(const std::vector<double>& left, const std::vector<double>& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

}  // namespace

std::optional<std::pair<double, double>> CentredSums::without(std::size_t left_out) const {
  const std::vector<double> zeros(groups_.front().want_sums.size());
  Group all{0, zeros, zeros};
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Group& own = groups_.at(index);
    if (index == left_out) continue;
    std::ranges::transform(own.want_sums, all.want_sums, all.want_sums.begin(), std::plus{});
    std::ranges::transform(own.got_sums, all.got_sums, all.got_sums.begin(), std::plus{});
    all.samples += own.samples;
    all.want_squares += own.want_squares;
    all.got_squares += own.got_squares;
    all.products += own.products;
  }
  const double centre = dot_product(all.want_sums, all.want_sums) / all.samples,
               cross = dot_product(all.want_sums, all.got_sums) / all.samples;
  const double spread = all.want_squares - centre, given_spread = all.got_squares - 2 * cross + centre;
  if (!(spread > 1e-12 * all.want_squares) || !std::isfinite(spread + given_spread)) return std::nullopt;
  return std::pair(given_spread > 0 ? (all.products - cross) / std::sqrt(spread * given_spread) : 0,
                   std::sqrt(2 * spread * all.samples / (all.samples - 1) / all.want_squares));
}

std::optional<Interval> CentredSums::report(TaskFigures& figures) const {
  const auto whole = without(SIZE_MAX);
  if (!whole) return std::nullopt;
  std::tie(figures.centred_cosine, figures.unrelated_l2) = *whole;
  if (samples_ < groups_.size()) return std::nullopt;
  const auto count = static_cast<double>(groups_.size());
  std::vector<double> pseudo_values;
  pseudo_values.reserve(groups_.size());
  for (std::size_t index = 0; index < groups_.size(); ++index)
    pseudo_values.push_back(count * whole->first - (count - 1) * without(index).value_or(*whole).first);
  const Interval spread = mean_interval(pseudo_values).value_or(Interval{});
  const double half_width = spread.high - spread.value;
  return Interval{whole->first, std::max(-1.0, whole->first - half_width),
                  std::max(whole->first, std::min(1.0, whole->first + half_width))};
}

void DriftMeter::Part::add(double want, double got) {
  if (!std::isfinite(want) || !std::isfinite(got)) return;
  if (count == 0) *this = {0, 0, want, want, got, got};
  *this = {squared_size + want * want,
           squared_error + (got - want) * (got - want),
           std::min(least, want),
           std::max(most, want),
           std::min(least_given, got),
           std::max(most_given, got),
           count + 1};
}

void DriftMeter::add(const Tensor& expected, const Tensor& actual) {
  const std::size_t before =
      std::exchange(samples_, std::min(most_samples_, samples_ + static_cast<std::size_t>(batch_)));
  if (!is_float(expected.dtype) || expected.dtype != actual.dtype || expected.shape != actual.shape ||
      expected.size() == 0)
    return;
  if (calls_.empty()) shape_ = expected.shape;
  keeps_shape_ = keeps_shape_ && expected.shape == shape_;

  const Numbers want(expected), got(actual);
  const std::size_t rows =
      !expected.shape.empty() && expected.shape[0] == batch_ ? static_cast<std::size_t>(batch_) : 1;
  const std::size_t size = want.size() / rows;
  for (std::size_t row = 0; row < std::min(rows, samples_ - before); ++row) {
    const Numbers wanted = want.part(row * size, size), given = got.part(row * size, size);
    Part& sample = calls_.emplace_back();
    for (std::size_t i = 0; i < size; ++i) sample.add(wanted[i], given[i]);
    if (keeps_shape_) centred_.add(wanted, given);
  }
  if (!keeps_shape_) return;
  add_channels(want, got);
  add_regions(want, got);
}

/// Channels lie along axis 1 or the last axis.
void DriftMeter::add_channels(const Numbers& want, const Numbers& got) {
  for (std::size_t axis = 1; axis < shape_.size(); ++axis) {
    if ((axis != 1 && axis + 1 != shape_.size()) || shape_[axis] < 2 || shape_[axis] > max_channels) continue;
    std::vector<Part>& channels = axes_[axis];
    channels.resize(static_cast<std::size_t>(shape_[axis]));
    const std::size_t stride =
        element_count({shape_.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape_.end()});
    for (std::size_t i = 0; i < want.size(); ++i) channels[i / stride % channels.size()].add(want[i], got[i]);
  }
}

/// A map's sides are its last two axes, or the two before its channels.
void DriftMeter::add_regions(const Numbers& want, const Numbers& got) {
  if (shape_.size() != 3 && shape_.size() != 4) return;
  const bool has_channels_last = shape_.size() == 4 && shape_[3] < shape_[1];
  const auto side = [&](std::size_t from_end) {
    return static_cast<std::size_t>(shape_[shape_.size() - from_end - (has_channels_last ? 1 : 0)]);
  };
  const std::size_t height = side(2), width = side(1), stride = has_channels_last ? side(0) : 1;
  if (std::min(height, width) < region_strips) return;
  regions_.resize(region_strips * region_strips);
  for (std::size_t i = 0; i < want.size();) {
    const std::size_t strip = i / stride / width % height * region_strips / height;
    for (std::size_t x = 0; x < width; ++x) {
      Part& region = regions_[strip * region_strips + x * region_strips / width];
      for (const std::size_t end = i + stride; i < end; ++i) region.add(want[i], got[i]);
    }
  }
}

std::string DriftMeter::lost_channel() const {
  const auto scale_of = [](const Part& channel) { return std::max(-channel.least, channel.most); };
  for (const auto& [axis, channels] : axes_) {
    const double scale = scale_of(std::ranges::max(channels, {}, scale_of));
    // Among probabilities, those that are always near 0 lose nothing by becoming 0.
    if (std::ranges::min(channels, {}, &Part::least).least >= 0 && scale <= 1.001) return "";
    for (std::size_t index = 0; index < channels.size(); ++index) {
      const Part& own = channels[index];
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

/// A region is lost if its error is a third of its own size and five times the usual one, unless it is nearly
/// empty.
std::string DriftMeter::lost_region() const {
  if (regions_.empty()) return "";
  const double usual_error = median(mapped(regions_, &Part::squared_error)),
               usual_size = mean(mapped(regions_, &Part::squared_size));
  for (std::size_t index = 0; index < regions_.size(); ++index) {
    const Part& own = regions_[index];
    if (own.count >= min_channel_values &&
        own.squared_error > std::max(own.squared_size / 9, 25 * usual_error) &&
        own.squared_size > usual_size / 100) {
      return fmt::format(
          "loses the region in row {} and column {} of a grid of {} by {}, where its relative error is "
          "{:.2g}",
          index / region_strips + 1, index % region_strips + 1, region_strips, region_strips,
          std::sqrt(own.squared_error / own.squared_size));
    }
  }
  return "";
}

TaskFigures DriftMeter::result() const {
  TaskFigures figures{.samples = samples_};
  if (calls_.empty()) return figures;
  const auto error = [&](std::span<const double> weights) {
    Part whole;
    for (std::size_t call = 0; call < calls_.size(); ++call)
      whole = {whole.squared_size + weights[call] * calls_[call].squared_size,
               whole.squared_error + weights[call] * calls_[call].squared_error};
    return std::vector{whole.squared_error == 0 ? 0 : std::sqrt(whole.squared_error / whole.squared_size)};
  };
  figures.figures = {Figure::of("error", clamped(bootstrap(calls_.size(), error).front().own, 0, HUGE_VAL))};
  if (!keeps_shape_) return figures;
  if (const auto cosine = centred_.report(figures))
    figures.figures.push_back(Figure::of("centred_cosine", *cosine));
  figures.collapsed = lost_channel();
  if (figures.collapsed.empty()) figures.collapsed = lost_region();
  return figures;
}

}  // namespace bakeoff
