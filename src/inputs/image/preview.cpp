#include "inputs/image/preview.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"

namespace bakeoff {
namespace {

using namespace std::string_view_literals;

/// A text chunk with its length and CRC. libpng's simple interface cannot write one.
constexpr std::string_view software_chunk = "\0\0\0\x10tEXtSoftware\0bakeoff\x5c\x68\xfd\x11"sv;
/// The signature and the header chunk come first.
constexpr std::size_t png_header_bytes = 33;

}  // namespace

std::string preview_png(const Tensor& batch, const Preprocessing& settings) {
  const std::size_t channels = settings.channels(), pixels = element_count(settings.shape(1)) / channels;
  std::vector<png_byte> bytes(batch.size());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t channel = at % channels, pixel = at / channels;
    const std::size_t from =
        settings.is_channels_last ? at : (pixel / pixels * channels + channel) * pixels + pixel % pixels;
    const double value =
        (batch.at(from) * settings.deviation[channel] + settings.mean[channel]) / settings.scale;
    bytes[at] = static_cast<png_byte>(std::lround(std::clamp(value, 0.0, 255.0)));
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(settings.size.width);
  image.height = static_cast<png_uint_32>(settings.size.height * batch.shape.front());
  image.format = channels == 1                    ? PNG_FORMAT_GRAY
                 : settings.colour == Colour::bgr ? PNG_FORMAT_BGR
                                                  : PNG_FORMAT_RGB;
  std::string file(PNG_IMAGE_PNG_SIZE_MAX(image), '\0');
  png_alloc_size_t size = file.size();
  if (png_image_write_to_memory(&image, file.data(), &size, 0, bytes.data(), 0, nullptr) == 0)
    throw InputError("the tensor cannot be made a picture: {}", image.message);
  file.resize(size);
  return file.insert(png_header_bytes, software_chunk);
}

bool is_preview(std::string_view bytes) {
  return bytes.size() > png_header_bytes && bytes.substr(png_header_bytes).starts_with(software_chunk);
}

}  // namespace bakeoff
