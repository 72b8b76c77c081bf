#include "inputs/image/drawing.hpp"

#include <algorithm>
#include <cmath>

#include "base/os/files.hpp"
#include "inputs/image/pipeline.hpp"
#include "inputs/image/preview.hpp"

namespace bakeoff {
namespace {

/// These are Okabe and Ito's colours, which colour-blind readers can tell apart.
std::array<unsigned, 3> colour_of_class(int number) {
  constexpr std::array<std::array<unsigned, 3>, 7> colours{{{230, 159, 0},
                                                            {86, 180, 233},
                                                            {0, 158, 115},
                                                            {240, 228, 66},
                                                            {0, 114, 178},
                                                            {213, 94, 0},
                                                            {204, 121, 167}}};
  return colours.at(static_cast<std::size_t>(number) % colours.size());
}

/// Each digit is three dots wide and five high. An octal digit is one of its rows.
constexpr std::array<unsigned, 10> digit_dots{075557, 026227, 071747, 071717, 055711,
                                              074717, 074757, 071111, 075757, 075717};

}  // namespace

Drawing::Drawing(const std::string& path, const Preprocessing& settings, int longest_side)
    : settings_{.is_channels_last = true,
                .dtype = DType::uint8,
                .applies_exif = settings.applies_exif,
                .max_pixels = settings.max_pixels} {
  std::string buffer;
  const std::string_view file = read_into(buffer, path, max_photo_bytes);
  const Size size = examine_photo(file, settings_).size;
  scale_ = std::min(1.0, static_cast<double>(longest_side) / std::max(size.width, size.height));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale_))); };
  settings_.size = {scaled(size.width), scaled(size.height)};
  pixels_ = Tensor::zeros(DType::uint8, settings_.shape(1));
  PhotoStages stages(settings_, Decoding::reduced);
  stages.decode(file);
  stages.preprocess(pixels_.data);
}

void Drawing::paint(Window window, const Rgb& colour, unsigned percent) {
  const auto [width, height] = settings_.size;
  for (int y = std::max(0, window.rows.begin); y < std::min(height, window.rows.end); ++y) {
    for (int x = std::max(0, window.columns.begin); x < std::min(width, window.columns.end); ++x) {
      std::byte* pixel = &pixels_.data[3 * (static_cast<std::size_t>(y) * static_cast<std::size_t>(width) +
                                            static_cast<std::size_t>(x))];
      for (std::size_t channel = 0; channel < 3; ++channel)
        pixel[channel] = static_cast<std::byte>(
            (std::to_integer<unsigned>(pixel[channel]) * (100 - percent) + colour.at(channel) * percent) /
            100);
    }
  }
}

void Drawing::tint(const std::function<int(double, double)>& class_at) {
  for (int y = 0; y < settings_.size.height; ++y) {
    for (int x = 0; x < settings_.size.width; ++x) {
      if (const int number = class_at((x + 0.5) / scale_, (y + 0.5) / scale_); number > 0)
        paint({{x, x + 1}, {y, y + 1}}, colour_of_class(number), 60);
    }
  }
}

void Drawing::tag(int left, int top, std::size_t number, const Rgb& colour, int dot) {
  const std::string digits = std::to_string(number);
  paint({{left, left + (4 * static_cast<int>(digits.size()) + 1) * dot}, {top, top + 7 * dot}}, colour);
  for (const char digit : digits) {
    for (int bit = 0; bit < 15; ++bit) {
      const int x = left + (3 - bit % 3) * dot, y = top + (5 - bit / 3) * dot;
      if ((digit_dots.at(static_cast<std::size_t>(digit - '0')) >> bit & 1) != 0)
        paint({{x, x + dot}, {y, y + dot}}, {});
    }
    left += 4 * dot;
  }
}

void Drawing::frame(const Boxes& boxes) {
  const int line = std::max(2, std::max(settings_.size.width, settings_.size.height) / 320);
  const auto at = [&](float position) {
    return static_cast<int>(std::lround(std::clamp(position * scale_, 0.0, double{max_side})));
  };
  for (std::size_t place = boxes.size(); place > 0; --place) {
    const Box& box = boxes[place - 1];
    const Span across{at(box.left), at(box.right)}, down{at(box.top), at(box.bottom)};
    const Rgb colour = colour_of_class(box.number);
    for (const int x : {across.begin, across.end - line}) paint({{x, x + line}, down}, colour);
    for (const int y : {down.begin, down.end - line}) paint({across, {y, y + line}}, colour);
    tag(across.begin, down.begin, place, colour, line);
  }
}

std::string Drawing::png() const { return preview_png(pixels_, settings_); }

}  // namespace bakeoff
