#include <png.h>

#include <cstring>
#include <string>
#include <vector>

#include "image/codecs.hpp"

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
    guarded([&] {
      png_set_expand(png_);
      png_set_strip_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_filler(png_, 0, PNG_FILLER_AFTER);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < size_.height; ++y)
          png_read_row(png_,
                       y >= rows.begin && y < rows.end ? reinterpret_cast<png_bytep>(bitmap.row(y)) : nullptr,
                       nullptr);
      }
    });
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

void decode_png(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap) {
  PngReader reader(file);
  reader.read(choose({reader.open(), png_orientation(file)}).window.rows, bitmap);
}

}  // namespace bakeoff
