#include <png.h>

#include <cstring>
#include <string>
#include <vector>

#include <algorithm>
#include "inputs/image/codecs.hpp"

namespace bakeoff {
namespace {

/// The chunk may come after the pixels, where libpng would find it too late.
int png_orientation(std::string_view file) {
  for (std::uint64_t at = 8; at + 12 <= file.size(); at += std::uint64_t{12} + number_at(file, at, 4, true)) {
    const auto chunk = file.substr(static_cast<std::size_t>(at) + 4);
    if (chunk.starts_with("eXIf")) return exif_orientation(chunk.substr(4, number_at(file, at, 4, true)));
  }
  return 1;
}

class PngReader {
 public:
  explicit PngReader(std::string_view file) : unread_(file) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, [](png_structp png, png_bytep to, std::size_t count) {
      std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
      if (count > unread.size()) png_error(png, "it is cut off");
      std::memcpy(to, unread.data(), count);
      unread.remove_prefix(count);
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Size open() {
    guarded([&] {
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours have the clearer message.
      // Text and colour profiles are not used, and can be bombs of their own.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
    });
    size_ = {static_cast<int>(png_get_image_width(png_, info_)),
             static_cast<int>(png_get_image_height(png_, info_))};
    return size_;
  }

  /// Each row is predicted from the one above and the checksums come last, so all are read and few are kept.
  void read(Span rows, Bitmap& bitmap) {
    bitmap.cover({{0, size_.width}, rows});
    const bool is_deep = png_get_bit_depth(png_, info_) == 16;
    const auto row_bytes = static_cast<std::size_t>(size_.width) * 2 * sizeof(Pixel);
    std::vector<png_byte> deep(is_deep ? row_bytes * static_cast<std::size_t>(rows.size()) : 0);
    const auto place_of = [&](int y) -> png_bytep {
      if (y < rows.begin || y >= rows.end) return nullptr;
      return is_deep ? &deep[static_cast<std::size_t>(y - rows.begin) * row_bytes]
                     : reinterpret_cast<png_bytep>(bitmap.row(y));
    };
    guarded([&] {
      png_set_expand(png_);
      png_set_gray_to_rgb(png_);
      png_set_filler(png_, 0, PNG_FILLER_AFTER);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < size_.height; ++y) png_read_row(png_, place_of(y), nullptr);
      }
    });
    if (is_deep) bitmap.deepen();
    Pixel* pixel = bitmap.row(rows.begin);
    for (std::size_t at = 0; at < deep.size(); at += 2 * sizeof(Pixel), ++pixel) {
      *pixel = pixel_of(deep[at], deep[at + 2], deep[at + 4]);
      bitmap.low_bytes(pixel) = pixel_of(deep[at + 1], deep[at + 3], deep[at + 5]);
    }
  }

  /// Palettes and depths are left as they are, since the stored numbers are the classes.
  Tensor read_classes() {
    std::size_t channels = 0, row_bytes = 0;
    int passes = 0;
    guarded([&] {
      png_set_packing(png_);
      png_set_strip_alpha(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      channels = png_get_channels(png_, info_);
      row_bytes = png_get_rowbytes(png_, info_);
    });
    const auto height = static_cast<std::size_t>(size_.height);
    std::vector<png_byte> bytes(row_bytes * height);
    guarded([&] {
      for (std::size_t row = 0; row < static_cast<std::size_t>(passes) * height; ++row)
        png_read_row(png_, &bytes[row % height * row_bytes], nullptr);
    });
    const std::size_t depth = png_get_bit_depth(png_, info_) == 16 ? 2 : 1;
    Tensor mask = Tensor::zeros(DType::int32, {size_.height, size_.width});
    for (std::size_t pixel = 0, pixels = mask.size(); pixel < pixels; ++pixel) {
      const png_byte* first = &bytes[pixel * channels * depth];
      if (!std::equal(first + depth, first + channels * depth, first))
        throw InputError(
            "it is in colour, and nothing tells which class a colour is; save the classes' numbers as grey "
            "or with a palette");
      const std::int32_t number = depth == 2 ? first[0] << 8 | first[1] : first[0];
      std::memcpy(&mask.data[pixel * sizeof number], &number, sizeof number);
    }
    return mask;
  }

 private:
  static void fail(png_structp png, png_const_charp message) {
    auto& reader = *static_cast<PngReader*>(png_get_error_ptr(png));
    reader.message_ = message;
    std::longjmp(reader.escape_, 1);
  }

  template <typename Action>
  void guarded(const Action& action) {
    if (!completes(escape_, action)) throw InputError("it is a PNG that cannot be decoded: {}", message_);
  }

  std::string_view unread_;
  std::string message_;
  std::jmp_buf escape_{};
  Size size_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

Tensor decode_mask(std::string_view file) {
  PngReader reader(file);
  const Size size = reader.open();
  if (static_cast<std::uint64_t>(size.width) * static_cast<std::uint64_t>(size.height) > default_max_pixels)
    throw InputError("it is {}x{}, past the limit of {} pixels", size.width, size.height, default_max_pixels);
  return reader.read_classes();
}

void decode_png(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap) {
  PngReader reader(file);
  reader.read(choose({reader.open(), png_orientation(file)}).window.rows, bitmap);
}

}  // namespace bakeoff
