#include "inputs/image/placement.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bakeoff {
namespace {

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

double reach_of(Filter filter) {
  return filter == Filter::lanczos ? 3 : filter == Filter::bicubic ? 2 : filter == Filter::box ? 0.5 : 1;
}

double weight_at(Filter filter, double x) {
  if (filter == Filter::box) return x > -0.5 && x <= 0.5 ? 1 : 0;
  const double distance = std::abs(x);
  if (distance >= reach_of(filter)) return 0;
  switch (filter) {
    case Filter::bicubic:  // Keys's, with a = -1/2.
      return distance < 1 ? (1.5 * distance - 2.5) * distance * distance + 1
                          : -0.5 * (((distance - 5) * distance + 8) * distance - 4);
    case Filter::lanczos: return sinc(x) * sinc(x / 3);
    case Filter::hamming:  // Pillow's constants are floats.
      return sinc(x) * (double{0.54F} + double{0.46F} * std::cos(x * std::numbers::pi));
    default: return 1 - distance;
  }
}

/// Where each result of one axis lies among the decoded pixels.
struct Sampling {
  Sampling(const AxisPlacement& its_axis, Filter filter, int shrink, bool is_mirrored)
      : axis(its_axis),
        pixels(shrunk(axis.source, shrink)),
        // The last shrunk pixel stands for fewer than the others, and a mirror puts it first.
        start(is_mirrored ? pixels - static_cast<double>(axis.source) / shrink : 0),
        step(static_cast<double>(axis.source) / shrink / static_cast<double>(axis.resized)),
        spread(filter == Filter::aliased || filter == Filter::nearest ? 1 : std::max(1.0, step)),
        reach(reach_of(filter) * spread) {}

  double centre(int result) const { return start + (static_cast<double>(axis.first + result) + 0.5) * step; }

  Span span(int result) const {
    return {std::max(0, static_cast<int>(std::floor(centre(result) - reach + 0.5))),
            std::min(pixels, static_cast<int>(std::floor(centre(result) + reach + 0.5)))};
  }

  Span all() const { return {span(0).begin, span(axis.count - 1).end}; }

  AxisPlacement axis;
  int pixels;
  double start, step, spread, reach;
};

/// Pillow adds up steps where it could multiply, and the rounding decides between two pixels at a tie.
Taps nearest_taps(const Sampling& sampling) {
  Taps taps{sampling.all(), 1};
  const std::int64_t skipped = std::max<std::int64_t>(0, sampling.axis.first - max_side);
  double position = sampling.start + (static_cast<double>(skipped) + 0.5) * sampling.step;
  for (std::int64_t result = skipped; result < sampling.axis.first + sampling.axis.count; ++result) {
    if (result >= sampling.axis.first)
      taps.firsts.push_back(
          std::clamp(static_cast<int>(position) - taps.reads.begin, 0, taps.reads.size() - 1));
    position += sampling.step;
  }
  taps.weights.assign(taps.firsts.size(), 1 << weight_bits);
  return taps;
}

AxisPlacement centred(int source, std::int64_t resized, int side, bool floors) {
  if (resized <= side)
    return {source, resized, 0, static_cast<int>(resized), static_cast<int>(side - resized) / 2};
  const std::int64_t margins = resized - side;
  // Python's round() takes a half to the even number.
  return {source, resized, margins / 2 + (!floors && margins % 4 == 3 ? 1 : 0), side, 0};
}

}  // namespace

Placement place(Size upright, const Preprocessing& settings) {
  const Size size = settings.fit == Fit::native ? upright : settings.size;
  // The slack keeps 224 / (224 / 232) from becoming 231.
  const auto before_crop = [&](int side) {
    return static_cast<std::int64_t>(side / settings.crop_ratio + 1e-9);
  };
  std::int64_t width = before_crop(size.width), height = before_crop(size.height);
  if (settings.fit == Fit::crop || settings.fit == Fit::letterbox) {
    const bool is_wider = upright.width * height > upright.height * width;
    // For an oblong crop torchvision has no rule, and timm rounds.
    const bool rounds = settings.fit == Fit::crop && size.width != size.height;
    const auto in_proportion = [&](std::int64_t side, int own, int other) {
      return std::max<std::int64_t>(1, (side * own + (rounds ? other / 2 : 0)) / other);
    };
    if (is_wider == (settings.fit == Fit::crop)) {
      width = in_proportion(height, upright.width, upright.height);
    } else {
      height = in_proportion(width, upright.height, upright.width);
    }
  }
  Placement placement{centred(upright.width, width, size.width, settings.floors_crop),
                      centred(upright.height, height, size.height, settings.floors_crop)};
  if (settings.is_at_top_left) placement.across.offset = placement.down.offset = 0;
  return placement;
}

Span pixels_read(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored) {
  return Sampling(axis, filter, shrink, is_mirrored).all();
}

Taps taps_for(const AxisPlacement& axis, Filter filter, int shrink, bool is_mirrored) {
  const Sampling sampling(axis, filter, shrink, is_mirrored);
  if (filter == Filter::nearest || (sampling.step == 1 && sampling.start == 0)) return nearest_taps(sampling);
  Taps taps{sampling.all()};
  int width = 1;
  for (int result = 0; result < axis.count; ++result) width = std::max(width, sampling.span(result).size());
  taps.width = static_cast<std::size_t>(width);
  taps.firsts.reserve(static_cast<std::size_t>(axis.count));
  taps.weights.reserve(taps.width * static_cast<std::size_t>(axis.count));

  const double narrowing = 1 / sampling.spread;
  std::vector<double> weights(taps.width);
  for (int result = 0; result < axis.count; ++result) {
    const Span span = sampling.span(result);
    const double centre = sampling.centre(result);
    int pixel = std::min(span.begin, taps.reads.end - width);
    taps.firsts.push_back(pixel - taps.reads.begin);
    double sum = 0;
    for (double& weight : weights) {
      weight =
          pixel >= span.begin && pixel < span.end ? weight_at(filter, (pixel - centre + 0.5) * narrowing) : 0;
      sum += weight;
      ++pixel;
    }
    for (const double weight : weights) {
      const double fixed = sum == 0 ? 0 : weight / sum * (1 << weight_bits);
      taps.weights.push_back(static_cast<std::int32_t>(fixed + std::copysign(0.5, fixed)));
    }
  }
  return taps;
}

}  // namespace bakeoff
