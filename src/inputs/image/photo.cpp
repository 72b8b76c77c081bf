#include "inputs/image/photo.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/core/error.hpp"
#include "inputs/image/kernels.hpp"

namespace bakeoff {
namespace {

/// Sets the pixels that the photo leaves free to `colour`.
template <typename Element>
void draw_bars(Element* sample, const Preprocessing& settings, const Placement& placement,
               const std::array<Element, 3>& colour) {
  const auto width = static_cast<std::size_t>(settings.size.width), channels = settings.channels();
  const std::size_t pixels = width * static_cast<std::size_t>(settings.size.height);
  const auto paint = [&](std::size_t begin, std::size_t end) {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      if (!settings.is_channels_last)
        std::fill(sample + channel * pixels + begin, sample + channel * pixels + end, colour[channel]);
      for (std::size_t at = begin; settings.is_channels_last && at < end; ++at)
        sample[at * channels + channel] = colour[channel];
    }
  };
  std::size_t free_from = 0;
  for (int row = 0; row < placement.down.count; ++row) {
    const std::size_t begin = static_cast<std::size_t>(placement.down.offset + row) * width +
                              static_cast<std::size_t>(placement.across.offset);
    paint(free_from, begin);
    free_from = begin + static_cast<std::size_t>(placement.across.count);
  }
  paint(free_from, pixels);
}

template <typename Element>
void draw_bars(void* sample, DType dtype, const Preprocessing& settings, const Placement& placement) {
  std::array<double, 3> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = (settings.fill[i] * settings.scale - settings.mean[i]) / settings.deviation[i];
    if (!is_float(dtype)) values[i] = std::nearbyint(values[i]);
  }
  std::array<Element, 3> colour{};
  std::memcpy(colour.data(), Tensor::of(dtype, {3}, values).data.data(), sizeof colour);
  draw_bars(static_cast<Element*>(sample), settings, placement, colour);
}

}  // namespace

// EXIF's orientation 2 mirrors across, 4 down and 3 both; 5 to 8 do as 1 to 4 after a transposition.
bool PhotoStages::is_mirrored_across() const { return header_.orientation % 4 >= 2; }
bool PhotoStages::is_mirrored_down() const { return (header_.orientation - 1) % 4 >= 2; }

Window PhotoStages::as_stored(Span across, Span down) const {
  const auto mirrored = [&](Span span, int side) {
    return Span{shrunk(side, shrink_) - span.end, shrunk(side, shrink_) - span.begin};
  };
  if (is_mirrored_across()) across = mirrored(across, placement_.across.source);
  if (is_mirrored_down()) down = mirrored(down, placement_.down.source);
  return header_.is_sideways() ? Window{down, across} : Window{across, down};
}

PictureRequest PhotoStages::choose(PictureHeader header) {
  if (!settings_.applies_exif) header.orientation = 1;
  header_ = header;
  if (settings_.fit == Fit::native && header.upright() != settings_.size)
    throw InputError("it is {}, where {} was expected", format_size(header.upright()),
                     format_size(settings_.size));
  placement_ = place(header.upright(), settings_);
  const auto still_shrinks = [](const AxisPlacement& axis, int shrink) {
    return axis.source / shrink >= axis.resized;
  };
  shrink_ = decoding_ == Decoding::reduced ? header.most_shrink : 1;
  while (shrink_ > 1 &&
         !(still_shrinks(placement_.across, shrink_) && still_shrinks(placement_.down, shrink_)))
    shrink_ /= 2;
  if (decoding_ == Decoding::whole) return whole_picture(header);
  return {as_stored(pixels_read(placement_.across, settings_.filter, shrink_, is_mirrored_across()),
                    pixels_read(placement_.down, settings_.filter, shrink_, is_mirrored_down())),
          shrink_};
}

void PhotoStages::decode(std::string_view file) {
  decode_picture(
      file, settings_.max_pixels, [this](const PictureHeader& header) { return choose(header); }, bitmap_);
}

void PhotoStages::take_pixels(std::string_view rows, Size size, std::size_t stride) {
  require_within_limits(size, settings_.max_pixels);
  const std::size_t row_bytes = 3 * static_cast<std::size_t>(size.width);
  if (stride < row_bytes || rows.size() < row_bytes ||
      (rows.size() - row_bytes) / stride + 1 < static_cast<std::size_t>(size.height))
    throw InputError("{} bytes in rows of {} do not hold {} RGB pixels", rows.size(), stride,
                     format_size(size));
  const Window window = choose({size}).window;
  bitmap_.cover(window);
  for (int y = window.rows.begin; y < window.rows.end; ++y) {
    const auto* from = reinterpret_cast<const unsigned char*>(rows.data()) +
                       static_cast<std::size_t>(y) * stride +
                       3 * static_cast<std::size_t>(window.columns.begin);
    for (Pixel& pixel : std::span(bitmap_.row(y), static_cast<std::size_t>(window.columns.size()))) {
      pixel = pixel_of(from[0], from[1], from[2]);
      from += 3;
    }
  }
}

void PhotoStages::draw(void* sample, DType dtype) {
  const Taps across = taps_for(placement_.across, settings_.filter, shrink_, is_mirrored_across());
  const Taps down = taps_for(placement_.down, settings_.filter, shrink_, is_mirrored_down());
  const Window corner =
      as_stored({across.reads.begin, across.reads.begin + 1}, {down.reads.begin, down.reads.begin + 1});
  UprightPixels pixels{bitmap_.at(corner.columns.begin, corner.rows.begin), 1, bitmap_.stride()};
  if (header_.is_sideways()) std::swap(pixels.step_x, pixels.step_y);
  if (is_mirrored_across()) pixels.step_x *= -1;
  if (is_mirrored_down()) pixels.step_y *= -1;

  const std::size_t step = settings_.is_channels_last ? settings_.channels() : 1;
  Canvas canvas{.dtype = dtype,
                .colour = settings_.colour,
                .row_stride = static_cast<std::size_t>(settings_.size.width) * step};
  if (!settings_.is_channels_last)
    canvas.plane_stride = canvas.row_stride * static_cast<std::size_t>(settings_.size.height);
  const std::size_t first = static_cast<std::size_t>(placement_.down.offset) * canvas.row_stride +
                            static_cast<std::size_t>(placement_.across.offset) * step;
  canvas.origin = static_cast<std::byte*>(sample) + first * size_of(dtype);
  for (std::size_t i = 0; i < canvas.gain.size(); ++i) {
    canvas.gain[i] = static_cast<float>(settings_.scale / settings_.deviation[i]);
    canvas.bias[i] = static_cast<float>(-settings_.mean[i] / settings_.deviation[i]);
  }
  bitmap_.is_deep() ? resample_deep(bitmap_, pixels, across, down, canvas, settings_.deep_gain)
                    : resample(pixels, across, down, canvas, scratch_);
  if (settings_.fit != Fit::letterbox) return;
  if (dtype == DType::float32) return draw_bars<float>(sample, dtype, settings_, placement_);
  draw_bars<std::byte>(sample, dtype, settings_, placement_);
}

void PhotoStages::preprocess(std::span<std::byte> sample) {
  const DType dtype = settings_.dtype;
  if (dtype == DType::float32 || size_of(dtype) == 1) return draw(sample.data(), dtype);
  Tensor floats = Tensor::zeros(DType::float32, settings_.shape(1));
  draw(floats.data.data(), DType::float32);
  std::vector<double> values = floats.numbers();
  if (!is_float(dtype))
    std::ranges::transform(values, values.begin(), [](double value) { return std::nearbyint(value); });
  std::memcpy(sample.data(), Tensor::of(dtype, floats.shape, values).data.data(), sample.size());
}

PhotoFacts examine_photo(std::string_view file, const Preprocessing& settings) {
  PhotoFacts facts;
  Bitmap bitmap;
  const auto all_at_the_least_size = [&](const PictureHeader& header) {
    facts.size = settings.applies_exif ? header.upright() : header.size;
    return whole_picture(header, header.most_shrink);
  };
  decode_picture(file, settings.max_pixels, all_at_the_least_size, bitmap);
  const Span rows = bitmap.window().rows;
  for (const Pixel* pixel = bitmap.row(rows.begin); bitmap.is_deep() && pixel != bitmap.row(rows.end);
       ++pixel) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      facts.deep_peak = std::max(facts.deep_peak.value_or(0), bitmap.deep_value(pixel, channel));
  }
  return facts;
}

}  // namespace bakeoff
