#include "inputs/image/made_up.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <jpeglib.h>

#include "base/core/random.hpp"

namespace bakeoff {

std::string made_up_photo(Size size, std::uint64_t seed) {
  constexpr std::size_t patches = 6, grain = 32;
  Random random(seed);
  std::vector<std::size_t> colours(patches * patches * 3);
  std::ranges::generate(colours, [&] { return random.below(256 - grain); });

  // Nothing here can fail but for want of memory, for which libjpeg ends the process.
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  jpeg_mem_dest(&info, &bytes, &count);
  info.image_width = static_cast<JDIMENSION>(size.width);
  info.image_height = static_cast<JDIMENSION>(size.height);
  info.input_components = 3;
  info.in_color_space = JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 90, TRUE);
  jpeg_start_compress(&info, TRUE);
  std::vector<JSAMPLE> row(3 * std::size_t{info.image_width});
  for (JSAMPROW start = row.data(); info.next_scanline < info.image_height;
       jpeg_write_scanlines(&info, &start, 1)) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::size_t patch =
          info.next_scanline * patches / info.image_height * patches + at * patches / row.size();
      row[at] = static_cast<JSAMPLE>(colours[3 * patch + at % 3] + random.below(grain));
    }
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owned(bytes, std::free);
  return {bytes, bytes + count};
}

}  // namespace bakeoff
