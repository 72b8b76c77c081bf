// This file recognises a picture by its content and decodes it to three channels; see docs/photos.md.
#pragma once

#include <functional>
#include <string_view>

#include "base/core/tensor.hpp"
#include "inputs/image/bitmap.hpp"

namespace bakeoff {

inline constexpr std::uint64_t default_max_pixels = 120'000'000;
inline constexpr int max_side = 65'535;

/// What is known before any pixel is decoded.
struct PictureHeader {
  Size size;            ///< This is the size as stored, before any turning.
  int orientation = 1;  ///< EXIF numbers it from 1 to 8.
  int most_shrink = 1;  ///< The decoder can divide both sides by any power of two up to this, rounding up.

  bool is_sideways() const { return orientation > 4; }
  Size upright() const { return is_sideways() ? Size{size.height, size.width} : size; }
};

struct PictureRequest {
  Window window;  ///< It lies in the stored picture, once shrunk. The bitmap may get more.
  int shrink = 1;
};

inline int shrunk(int side, int shrink) { return (side + shrink - 1) / shrink; }
PictureRequest whole_picture(const PictureHeader& header, int shrink = 1);

using ChooseWindow = std::function<PictureRequest(const PictureHeader&)>;

/// This much of a file's start tells its format.
inline constexpr std::size_t picture_signature_bytes = 18;
/// It is also true of the formats that are only recognised, such as GIF and HEIC.
bool looks_like_picture(std::string_view start);

/// Throws InputError with the cause if a picture of this size is empty or too large.
void require_within_limits(Size size, std::uint64_t max_pixels);

/// Throws InputError with the cause. A picture past `max_pixels` is refused before `choose` is asked.
void decode_picture(std::string_view file, std::uint64_t max_pixels, const ChooseWindow& choose,
                    Bitmap& bitmap);

/// Returns the number that a PNG file stores for each pixel, as int32 of shape [height, width]. Throws
/// InputError with the cause.
Tensor decode_mask(std::string_view file);

/// The EXIF data may have its "Exif" prefix or not. The orientation is 1 if it has none, or is damaged.
int exif_orientation(std::string_view exif);

}  // namespace bakeoff
