// Recognises a picture by its content and decodes it to three channels. docs/photos.md has the rules.
#pragma once

#include <functional>
#include <string_view>

#include "image/bitmap.hpp"

namespace bakeoff {

inline constexpr std::uint64_t default_max_pixels = 120'000'000;
inline constexpr int max_side = 65'535;

/// What is known before any pixel is decoded.
struct PictureHeader {
  Size size;            ///< As stored.
  int orientation = 1;  ///< EXIF's, from 1 to 8.
  int most_shrink = 1;  ///< The decoder can divide both sides by any power of two up to this, rounding up.

  bool is_sideways() const { return orientation > 4; }
  Size upright() const { return is_sideways() ? Size{size.height, size.width} : size; }
};

struct PictureRequest {
  Window window;  ///< Of the picture as it is stored, once shrunk. The bitmap may get more.
  int shrink = 1;
};

inline int shrunk(int side, int shrink) { return (side + shrink - 1) / shrink; }
PictureRequest whole_picture(const PictureHeader& header, int shrink = 1);

using ChooseWindow = std::function<PictureRequest(const PictureHeader&)>;

/// Enough of a file's start to tell its format.
inline constexpr std::size_t picture_signature_bytes = 18;
/// Also true of the formats that are only recognised, such as GIF and HEIC.
bool looks_like_picture(std::string_view start);

/// Throws InputError with the cause. A picture past `max_pixels` is refused before `choose` is asked.
void decode_picture(std::string_view file, std::uint64_t max_pixels, const ChooseWindow& choose,
                    Bitmap& bitmap);

/// From EXIF data, with or without its "Exif" prefix. 1 if it has none, or is damaged.
int exif_orientation(std::string_view exif);

}  // namespace bakeoff
