#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cstring>

#include "inputs/image/codecs.hpp"

namespace bakeoff {
namespace {

[[noreturn]] void refuse_webp() { throw InputError("it is a WebP file that is damaged or cut off"); }

int webp_orientation(const WebPDemuxer* chunks) {
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(chunks, "EXIF", 1, &exif) == 0) return 1;
  const int orientation =
      exif_orientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
  WebPDemuxReleaseChunkIterator(&exif);
  return orientation;
}

void read_first_frame(const WebPData& data, Size size, Bitmap& bitmap) {
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> frames(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  std::uint8_t* canvas = nullptr;
  int time_ms = 0;
  if (!frames || WebPAnimDecoderGetNext(frames.get(), &canvas, &time_ms) == 0) refuse_webp();
  bitmap.cover({{0, size.width}, {0, size.height}});
  std::memcpy(bitmap.row(0), canvas, static_cast<std::size_t>(size.height * bitmap.stride()) * sizeof(Pixel));
}

/// Colour is interpolated as if the picture ended at the crop, which must begin on an even pixel.
Span with_colour_margin(Span span, int side) {
  return {std::max(0, span.begin - 2) & ~1, std::min(side, span.end + 2)};
}

void read_still(const WebPData& data, const Window& window, Bitmap& bitmap) {
  bitmap.cover(window);
  WebPDecoderConfig config{};
  WebPInitDecoderConfig(&config);
  config.options.use_cropping = 1;
  config.options.crop_left = window.columns.begin;
  config.options.crop_width = window.columns.size();
  config.options.crop_top = window.rows.begin;
  config.options.crop_height = window.rows.size();
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  const std::size_t row_bytes = static_cast<std::size_t>(bitmap.stride()) * sizeof(Pixel);
  config.output.u.RGBA = {reinterpret_cast<std::uint8_t*>(bitmap.row(window.rows.begin)),
                          static_cast<int>(row_bytes),
                          row_bytes * static_cast<std::size_t>(window.rows.size())};
  if (WebPDecode(data.bytes, data.size, &config) != VP8_STATUS_OK) refuse_webp();
}

}  // namespace

void decode_webp(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap) {
  const WebPData data{reinterpret_cast<const std::uint8_t*>(file.data()), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&data), WebPDemuxDelete);
  if (!chunks) refuse_webp();
  const Size size{static_cast<int>(WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_WIDTH)),
                  static_cast<int>(WebPDemuxGetI(chunks.get(), WEBP_FF_CANVAS_HEIGHT))};
  const auto [columns, rows] = choose({size, webp_orientation(chunks.get())}).window;
  if ((WebPDemuxGetI(chunks.get(), WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) != 0)
    return read_first_frame(data, size, bitmap);
  read_still(data, {with_colour_margin(columns, size.width), with_colour_margin(rows, size.height)}, bitmap);
}

}  // namespace bakeoff
