#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

// libjpeg's headers need <cstdio> first, and these two in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/core/lists.hpp"
#include "inputs/image/codecs.hpp"

namespace bakeoff {
namespace {

/// Every scan of a progressive file passes over the whole picture, and encoders write about ten.
constexpr int max_scans = 500;

class JpegReader {
 public:
  JpegReader() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = fail;
    errors_.emit_message = [](j_common_ptr common, int level) {
      // libjpeg only warns of lost data, and makes up grey pixels.
      constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                    JWRN_NOT_SEQUENTIAL};
      if (level < 0 && !contains(harmless, common->err->msg_code)) fail(common);
    };
    progress_.progress_monitor = [](j_common_ptr common) {
      if (static_cast<JpegReader*>(common->client_data)->info_.input_scan_number > max_scans) fail(common);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  PictureHeader open(std::string_view file) {
    guarded([&] {
      jpeg_create_decompress(&info_);
      info_.progress = &progress_;
      jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&info_, TRUE);
    });
    // A crop may stop before the last row. Coded data cannot hold the end marker by chance.
    if (file.substr(file.size() - info_.src->bytes_in_buffer).rfind("\xff\xd9") == file.npos)
      refuse_as_cut_off();
    PictureHeader header{{static_cast<int>(info_.image_width), static_cast<int>(info_.image_height)}, 1, 8};
    for (auto* marker = info_.marker_list; marker != nullptr && header.orientation == 1;
         marker = marker->next)
      header.orientation =
          exif_orientation({reinterpret_cast<const char*>(marker->data), marker->data_length});
    return header;
  }

  void read(const PictureRequest& request, Bitmap& bitmap) {
    const bool is_ink = info_.num_components == 4;
    const Span columns = request.window.columns, rows = request.window.rows;
    info_.out_color_space = is_ink ? JCS_CMYK : JCS_EXT_RGBX;
    info_.scale_num = 1;
    info_.scale_denom = static_cast<unsigned>(request.shrink);
    guarded([&] { jpeg_start_decompress(&info_); });

    // Colour is interpolated as if the picture ended where the decoding does, so it goes a little further.
    const int margin = 2 * info_.max_h_samp_factor;
    auto left = static_cast<JDIMENSION>(std::max(0, columns.begin - margin));
    JDIMENSION width = std::min(info_.output_width, static_cast<JDIMENSION>(columns.end + margin)) - left;
    guarded([&] { jpeg_crop_scanline(&info_, &left, &width); });
    bitmap.cover({{static_cast<int>(left), static_cast<int>(left + width)}, rows});

    guarded([&] {
      if (rows.begin > 0) jpeg_skip_scanlines(&info_, static_cast<JDIMENSION>(rows.begin));
      std::array<JSAMPROW, 16> lines{};
      for (int y = rows.begin; y < rows.end; y = static_cast<int>(info_.output_scanline)) {
        const int count = std::min<int>(lines.size(), rows.end - y);
        for (int line = 0; line < count; ++line)
          lines[static_cast<std::size_t>(line)] = reinterpret_cast<JSAMPROW>(bitmap.row(y + line));
        jpeg_read_scanlines(&info_, lines.data(), static_cast<JDIMENSION>(count));
      }
    });
    if (is_ink) from_ink({bitmap.row(rows.begin), bitmap.row(rows.end)});
  }

 private:
  [[noreturn]] static void fail(j_common_ptr common) {
    std::longjmp(static_cast<JpegReader*>(common->client_data)->escape_, 1);
  }

  [[noreturn]] static void refuse_as_cut_off() { throw InputError("it is a JPEG that is cut off"); }

  template <typename Action>
  void guarded(const Action& action) {
    if (completes(escape_, action)) return;
    if (info_.input_scan_number > max_scans)
      throw InputError("it is a JPEG of more than {} scans", max_scans);
    if (errors_.msg_code == JWRN_JPEG_EOF) refuse_as_cut_off();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    throw InputError("it is a JPEG that cannot be decoded: {}", message.data());
  }

  /// Files store 255 for no ink, as Photoshop does. Like Pillow, this takes no colour profile into account.
  static void from_ink(std::span<Pixel> pixels) {
    for (Pixel& pixel : pixels) {
      const unsigned black = pixel >> 24;
      const auto channel = [&](int shift) { return black - ((~pixel >> shift & 255) * black + 127) / 255; };
      pixel = pixel_of(channel(0), channel(8), channel(16));
    }
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
};

}  // namespace

void decode_jpeg(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap) {
  JpegReader reader;
  reader.read(choose(reader.open(file)), bitmap);
}

}  // namespace bakeoff
