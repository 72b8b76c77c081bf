// A vector lane holds one pixel. To resize across, a strip of as many rows as there are lanes is transposed,
// so that both directions become the same weighted sum of whole vectors, with no gather and no idle lane.
#include "inputs/image/kernels.hpp"

#include <algorithm>
#include <type_traits>

// Vectors of a size unknown to the compiler cannot form arrays. CPUs with SVE have NEON too.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Highway compiles this file once for each instruction set, and picks among them at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "inputs/image/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bakeoff::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::int32_t, Bitmap::margin>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::size_t lanes = hn::MaxLanes(tag);

HWY_INLINE void transpose([[maybe_unused]] Vector (&block)[lanes]) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (std::size_t done = 1; done < lanes; done *= 2) {
    Vector next[lanes];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      next[i] = hn::ConcatEven(tag, block[2 * i + 1], block[2 * i]);
      next[i + lanes / 2] = hn::ConcatOdd(tag, block[2 * i + 1], block[2 * i]);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) block[i] = next[i];
  }
#endif
}

template <int Index>
HWY_INLINE Vector channel(Vector pixels) {
  return hn::And(hn::ShiftRight<8 * Index>(pixels), hn::Set(tag, 255));
}

/// Pillow's grey is ITU-R 601 luma in 16 bits.
template <bool IsGrey>
HWY_INLINE Vector in_colour(Vector pixels) {
  if constexpr (!IsGrey) return pixels;
  const Vector red = hn::Mul(channel<0>(pixels), hn::Set(tag, 19595));
  const Vector green = hn::Mul(channel<1>(pixels), hn::Set(tag, 38470));
  const Vector blue = hn::Mul(channel<2>(pixels), hn::Set(tag, 7471));
  return hn::ShiftRight<16>(hn::Add(hn::Add(red, green), hn::Add(blue, hn::Set(tag, 1 << 15))));
}

/// A vector's worth from `from` on, forwards or backwards.
HWY_INLINE Vector load_line(const Pixel* from, std::ptrdiff_t step) {
  const auto* words = reinterpret_cast<const std::int32_t*>(from);
  return step > 0 ? hn::LoadU(tag, words) : hn::Reverse(tag, hn::LoadU(tag, words + 1 - lanes));
}

/// Makes `columns[x]` the vector of the pixels at x in the rows from `top` on.
template <bool IsGrey>
void load_strip(const UprightPixels& pixels, std::ptrdiff_t top, Size size,
                std::int32_t* HWY_RESTRICT columns) {
  if (std::abs(pixels.step_x) != 1) {  // It is stored sideways, so as good as transposed.
    for (std::ptrdiff_t x = 0; x < size.width; ++x, columns += lanes) {
      const Pixel* from = pixels.origin + x * pixels.step_x + top * pixels.step_y;
      hn::Store(in_colour<IsGrey>(load_line(from, pixels.step_y)), tag, columns);
    }
    return;
  }
  const Pixel* rows[lanes];
  for (const Pixel*& row : rows)
    row = pixels.origin + std::min<std::ptrdiff_t>(top++, size.height - 1) * pixels.step_y;
  const std::ptrdiff_t step = pixels.step_x;
  for (std::ptrdiff_t x = 0; x < size.width; x += std::ptrdiff_t{lanes}, columns += lanes * lanes) {
    Vector block[lanes];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) block[i] = load_line(rows[i] + x * step, step);
    transpose(block);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) hn::Store(in_colour<IsGrey>(block[i]), tag, columns + i * lanes);
  }
}

HWY_INLINE Vector to_byte(Vector sum) {
  return hn::Min(hn::Max(hn::ShiftRight<weight_bits>(sum), hn::Zero(tag)), hn::Set(tag, 255));
}

/// The weighted sum of `count` vectors, channel by channel. Grey is in `red`.
template <bool IsGrey, typename Line>
HWY_INLINE void blend(const Line& line, const std::int32_t* weights, std::size_t count, Vector& red,
                      Vector& green, Vector& blue) {
  red = green = blue = hn::Set(tag, 1 << (weight_bits - 1));
  for (std::size_t tap = 0; tap < count; ++tap) {
    const Vector pixels = hn::Load(tag, line(tap)), weight = hn::Set(tag, weights[tap]);
    red = hn::Add(red, hn::Mul(channel<0>(pixels), weight));
    if constexpr (!IsGrey) {
      green = hn::Add(green, hn::Mul(channel<1>(pixels), weight));
      blue = hn::Add(blue, hn::Mul(channel<2>(pixels), weight));
    }
  }
  red = to_byte(red);
  green = to_byte(green);
  blue = to_byte(blue);
}

template <bool IsGrey>
void resize_across(const std::int32_t* columns, const Taps& taps, std::int32_t* HWY_RESTRICT rows,
                   std::size_t stride) {
  const std::size_t width = taps.width, results = taps.firsts.size();
  for (std::size_t x = 0; x < results; x += lanes) {
    Vector block[lanes];
    for (std::size_t i = 0; i < lanes; ++i) {
      const std::size_t result = std::min(x + i, results - 1);
      const std::int32_t* first = columns + static_cast<std::size_t>(taps.firsts[result]) * lanes;
      Vector red, green, blue;
      blend<IsGrey>([first](std::size_t tap) { return first + tap * lanes; }, &taps.weights[result * width],
                    width, red, green, blue);
      block[i] = hn::Or(red, hn::Or(hn::ShiftLeft<8>(green), hn::ShiftLeft<16>(blue)));
    }
    transpose(block);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) hn::Store(block[i], tag, rows + i * stride + x);
  }
}

template <typename Element>
HWY_INLINE auto normalised(Vector bytes, float gain, float bias) {
  const hn::Rebind<float, Tag> floats;
  const auto values = hn::MulAdd(hn::ConvertTo(floats, bytes), hn::Set(floats, gain), hn::Set(floats, bias));
  if constexpr (std::is_same_v<Element, float>) {
    return values;
  } else {
    return hn::DemoteTo(hn::Rebind<Element, Tag>(), hn::NearestInt(values));
  }
}

template <bool IsGrey, typename Element>
HWY_INLINE void store_pixels(const Vector& first, const Vector& second, const Vector& third,
                             const Canvas& canvas, Element* to, std::size_t plane_stride) {
  const hn::Rebind<Element, Tag> elements;
  const auto one = normalised<Element>(first, canvas.gain[0], canvas.bias[0]);
  if constexpr (IsGrey) return hn::StoreU(one, elements, to);
  const auto two = normalised<Element>(second, canvas.gain[1], canvas.bias[1]);
  const auto three = normalised<Element>(third, canvas.gain[2], canvas.bias[2]);
  if (plane_stride == 0) return hn::StoreInterleaved3(one, two, three, elements, to);
  hn::StoreU(one, elements, to);
  hn::StoreU(two, elements, to + plane_stride);
  hn::StoreU(three, elements, to + 2 * plane_stride);
}

/// Makes the canvas's row `y` from `lines`, which are resized across already.
template <bool IsGrey, typename Element>
void resize_down(const std::int32_t* const* lines, const Taps& taps, std::size_t y, std::size_t width,
                 const Canvas& its_canvas) {
  const Canvas canvas = its_canvas;  // A copy cannot alias the stores.
  const std::size_t count = taps.width, step = !IsGrey && canvas.plane_stride == 0 ? 3 : 1;
  const std::int32_t* weights = &taps.weights[y * count];
  Element* row = static_cast<Element*>(canvas.origin) + y * canvas.row_stride;
  for (std::size_t x = 0; x < width; x += lanes) {
    Vector red, green, blue;
    blend<IsGrey>([lines, x](std::size_t tap) { return lines[tap] + x; }, weights, count, red, green, blue);
    if (canvas.colour == Colour::bgr) std::swap(red, blue);
    if (x + lanes <= width) {
      store_pixels<IsGrey>(red, green, blue, canvas, row + x * step, canvas.plane_stride);
      continue;
    }
    Element rest[3 * lanes];
    store_pixels<IsGrey>(red, green, blue, canvas, rest, step == 3 ? 0 : lanes);
    for (std::size_t plane = 0; plane < (IsGrey ? 1 : 3 / step); ++plane)
      std::copy_n(rest + plane * lanes, (width - x) * step, row + plane * canvas.plane_stride + x * step);
  }
}

std::size_t whole_vectors(std::size_t count) { return (count + lanes - 1) / lanes * lanes; }

template <bool IsGrey>
void resample_strips(const UprightPixels& pixels, const Taps& across, const Taps& down, const Canvas& canvas,
                     std::vector<std::int32_t>& scratch) {
  const Size size{across.reads.size(), down.reads.size()};
  // A row that is resized across waits in a ring, in the cache, until the last result that needs it is made.
  const std::size_t width = across.firsts.size(), stride = whole_vectors(width);
  const std::size_t ring_rows = whole_vectors(down.width - 1) + lanes;
  const std::size_t words = ring_rows * stride + whole_vectors(static_cast<std::size_t>(size.width)) * lanes;
  scratch.resize(std::max(scratch.size(), words + lanes));
  void* start = scratch.data();
  std::size_t room = scratch.size() * sizeof(std::int32_t);
  auto* ring =
      static_cast<std::int32_t*>(std::align(lanes * sizeof(Pixel), words * sizeof(Pixel), start, room));
  std::int32_t* columns = ring + ring_rows * stride;

  const auto make_row = canvas.dtype == DType::uint8  ? resize_down<IsGrey, std::uint8_t>
                        : canvas.dtype == DType::int8 ? resize_down<IsGrey, std::int8_t>
                                                      : resize_down<IsGrey, float>;
  std::vector<const std::int32_t*> lines(down.width);
  for (std::size_t top = 0, y = 0; y < down.firsts.size(); top += lanes) {
    load_strip<IsGrey>(pixels, static_cast<std::ptrdiff_t>(top), size, columns);
    resize_across<IsGrey>(columns, across, ring + top % ring_rows * stride, stride);
    for (; y < down.firsts.size() && static_cast<std::size_t>(down.firsts[y]) + down.width <= top + lanes;
         ++y) {
      std::size_t row = static_cast<std::size_t>(down.firsts[y]) % ring_rows;
      for (const std::int32_t*& line : lines) {
        line = ring + row * stride;
        row = row + 1 == ring_rows ? 0 : row + 1;
      }
      make_row(lines.data(), down, y, width, canvas);
    }
  }
}

}  // namespace

void resample_vectors(const UprightPixels& pixels, const Taps& across, const Taps& down, const Canvas& canvas,
                      std::vector<std::int32_t>& scratch) {
  (canvas.colour == Colour::grey ? resample_strips<true> : resample_strips<false>)(pixels, across, down,
                                                                                   canvas, scratch);
}

}  // namespace bakeoff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bakeoff {

HWY_EXPORT(resample_vectors);

void resample(const UprightPixels& pixels, const Taps& across, const Taps& down, const Canvas& canvas,
              std::vector<std::int32_t>& scratch) {
  HWY_DYNAMIC_DISPATCH(resample_vectors)(pixels, across, down, canvas, scratch);
}

}  // namespace bakeoff
#endif
