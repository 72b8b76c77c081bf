// A bitmap holds decoded pixels: a whole picture, or the part of it that a crop needs.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace bakeoff {

struct Size {
  int width = 0, height = 0;

  auto operator<=>(const Size&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Pixels along one axis, from `begin` up to but without `end`.
struct Span {
  int begin = 0, end = 0;

  int size() const { return end - begin; }
};

struct Window {
  Span columns, rows;
};

/// Red is in the lowest byte, and then come green and blue. The highest means nothing.
using Pixel = std::uint32_t;

constexpr Pixel pixel_of(unsigned red, unsigned green, unsigned blue) {
  return red | green << 8 | blue << 16;
}

/// Its memory is kept from one picture to the next, since fresh pages cost as much as a resize.
class Bitmap {
 public:
  /// This many pixels before the first and after the last may be read, so that a vector load needs no mask.
  static constexpr std::size_t margin = 16;

  /// Makes room for this part of a picture, and leaves the pixels undefined.
  void cover(const Window& window) {
    window_ = window;
    low_bytes_.clear();
    const auto count = static_cast<std::size_t>(window.rows.size() * stride()) + 2 * margin;
    if (count <= capacity_) return;
    capacity_ = 0;
    pixels_.reset();
    pixels_ = std::make_unique_for_overwrite<Pixel[]>(count);
    capacity_ = count;
  }

  const Window& window() const { return window_; }
  std::ptrdiff_t stride() const { return window_.columns.size(); }
  /// The window's first pixel in the picture's row `y`.
  Pixel* row(int y) const { return pixels_.get() + margin + (y - window_.rows.begin) * stride(); }
  Pixel* at(int x, int y) const { return row(y) + (x - window_.columns.begin); }

  /// Makes room for the low bytes of 16-bit pixels, whose high bytes are the pixels themselves.
  void deepen() { low_bytes_.resize(static_cast<std::size_t>(window_.rows.size() * stride())); }
  bool is_deep() const { return !low_bytes_.empty(); }
  Pixel& low_bytes(const Pixel* pixel) { return low_bytes_[index_of(pixel)]; }
  /// Returns one channel's 16 bits.
  unsigned deep_value(const Pixel* pixel, std::size_t channel) const {
    return (*pixel >> 8 * channel & 255) << 8 | (low_bytes_[index_of(pixel)] >> 8 * channel & 255);
  }

 private:
  std::size_t index_of(const Pixel* pixel) const {
    return static_cast<std::size_t>(pixel - row(window_.rows.begin));
  }

  std::vector<Pixel> low_bytes_;
  Window window_;
  std::unique_ptr<Pixel[]> pixels_;
  std::size_t capacity_ = 0;
};

}  // namespace bakeoff
