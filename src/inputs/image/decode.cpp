#include "inputs/image/decode.hpp"

#include <algorithm>
#include <array>

#include "base/core/units.hpp"
#include "inputs/image/codecs.hpp"

namespace bakeoff {
namespace {

using namespace std::string_view_literals;

struct PictureFormat {
  const char* name;
  std::string_view signature;  ///< '?' stands for any byte.
  void (*decode)(std::string_view, const ChooseWindow&, Bitmap&) = nullptr;
};

constexpr std::array<PictureFormat, 13> picture_formats{{
    {"JPEG", "\xff\xd8\xff", decode_jpeg},
    {"PNG", "\x89PNG", decode_png},
    {"WebP", "RIFF????WEBP", decode_webp},
    {"BMP", "BM?????????????\0\0\0"sv, decode_bmp},
    {"GIF", "GIF8"},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"AVIF", "????ftypavi"},
    {"HEIC", "????ftyphei"},
    {"HEIC", "????ftypmif1"},
    {"JPEG 2000", "????jP  "},
    {"JPEG XL", "????JXL "},
    {"JPEG XL", "\xff\x0a"},
}};

const PictureFormat* format_of(std::string_view start) {
  for (const PictureFormat& format : picture_formats) {
    if (std::ranges::equal(format.signature, start.substr(0, format.signature.size()),
                           [](char wanted, char found) { return wanted == '?' || wanted == found; }))
      return &format;
  }
  return nullptr;
}

[[noreturn]] void refuse_other_file(std::string_view file) {
  if (file.empty()) throw InputError("it is empty");
  if (file.starts_with("version https://git-lfs"))
    throw InputError("it is a Git LFS pointer; run `git lfs pull`");
  if (const std::size_t first = file.find_first_not_of(" \t\r\n"); first != file.npos && file[first] == '<')
    throw InputError("it is a web page or other markup, not a picture");
  throw InputError("it is not a JPEG, PNG, WebP or BMP file");
}

}  // namespace

std::uint32_t number_at(std::string_view bytes, std::uint64_t at, unsigned size, bool big_endian) {
  std::uint32_t number = 0;
  for (unsigned byte = 0; byte < size && at + byte < bytes.size(); ++byte) {
    number |= std::uint32_t{static_cast<unsigned char>(bytes[static_cast<std::size_t>(at + byte)])}
              << 8 * (big_endian ? size - 1 - byte : byte);
  }
  return number;
}

int exif_orientation(std::string_view exif) {
  if (exif.starts_with("Exif\0\0"sv)) exif.remove_prefix(6);
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return 1;
  // The first directory is a count, then entries of a tag, a type, a count and a value.
  constexpr std::uint32_t orientation_tag = 0x112, short_type = 3;
  const std::uint64_t directory = number_at(exif, 4, 4, big_endian);
  for (std::uint64_t entry = 0; entry < number_at(exif, directory, 2, big_endian); ++entry) {
    const std::uint64_t at = directory + 2 + 12 * entry;
    if (number_at(exif, at, 2, big_endian) != orientation_tag) continue;
    const unsigned size = number_at(exif, at + 2, 2, big_endian) == short_type ? 2 : 4;
    const std::uint32_t value = number_at(exif, at + 8, size, big_endian);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

PictureRequest whole_picture(const PictureHeader& header, int shrink) {
  return {{{0, shrunk(header.size.width, shrink)}, {0, shrunk(header.size.height, shrink)}}, shrink};
}

bool looks_like_picture(std::string_view start) { return format_of(start) != nullptr; }

void require_within_limits(Size size, std::uint64_t max_pixels) {
  const auto [width, height] = size;
  if (std::min(width, height) < 1) throw InputError("it has no pixels");
  if (std::max(width, height) > max_side)
    throw InputError("it is {}x{}, past the limit of {} pixels a side", width, height,
                     format_count(max_side));
  if (static_cast<std::uint64_t>(width) * static_cast<std::uint64_t>(height) > max_pixels) {
    throw InputError("it is {}x{}, past the limit of {}; raise --max-pixels if it is real", width, height,
                     count_of(max_pixels, "pixel"));
  }
}

void decode_picture(std::string_view file, std::uint64_t max_pixels, const ChooseWindow& choose,
                    Bitmap& bitmap) {
  const PictureFormat* format = format_of(file);
  if (format == nullptr) refuse_other_file(file);
  if (format->decode == nullptr)
    throw InputError("it is in {} format, and bakeoff reads JPEG, PNG, WebP and BMP", format->name);
  const auto within_limits = [&](const PictureHeader& header) {
    require_within_limits(header.size, max_pixels);
    return choose(header);
  };
  format->decode(file, within_limits, bitmap);
}

}  // namespace bakeoff
