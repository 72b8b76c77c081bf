#include <hwy/targets.h>

#include <cstdio>

// It needs <cstdio> first.
#include <jpeglib.h>

#include "inputs/image/photo.hpp"
#include "inputs/image/preview.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

using namespace std::string_literals;

Tensor random_pixels(Size size, Random& random) {
  Tensor pixels = Tensor::zeros(DType::uint8, {1, size.height, size.width, 3});
  for (std::byte& value : pixels.data) value = static_cast<std::byte>(random.below(256));
  return pixels;
}

std::string random_png(Size size, Random& random) {
  return preview_png(random_pixels(size, random), {.size = size, .is_channels_last = true});
}

std::string exif_with(int orientation) {
  return "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + static_cast<char>(orientation) + "\0\0\0"s;
}

std::string random_jpeg(Size size, int orientation, bool is_progressive, Random& random) {
  Tensor pixels = random_pixels(size, random);
  jpeg_error_mgr errors{};
  jpeg_compress_struct info{};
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
  info.comp_info[0].h_samp_factor = 1 << random.below(3);
  info.comp_info[0].v_samp_factor = 1 << random.below(2);
  if (is_progressive) jpeg_simple_progression(&info);
  jpeg_start_compress(&info, TRUE);
  const std::string exif = exif_with(orientation);
  jpeg_write_marker(&info, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    static_cast<unsigned>(exif.size()));
  while (info.next_scanline < info.image_height) {
    auto* row = reinterpret_cast<JSAMPROW>(&pixels.data[info.next_scanline * info.image_width * 3]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), count};
}

Tensor prepared(const std::string& file, const Preprocessing& settings,
                Decoding decoding = Decoding::window) {
  Tensor sample = Tensor::zeros(settings.dtype, settings.shape(1));
  PhotoStages stages(settings, decoding);
  stages.decode(file);
  stages.preprocess(sample.data);
  return sample;
}

Size random_size(Random& random, std::size_t most) {
  return {1 + static_cast<int>(random.below(most)), 1 + static_cast<int>(random.below(most))};
}

Preprocessing random_preprocessing(Random& random) {
  Preprocessing settings{.size = random_size(random, 40), .fit = static_cast<Fit>(random.below(3))};
  if (settings.fit != Fit::letterbox) settings.crop_ratio = 0.2 + 0.8 * random.uniform();
  settings.filter = static_cast<Filter>(random.below(7));
  settings.colour = static_cast<Colour>(random.below(3));
  settings.is_channels_last = random.below(2) == 0;
  settings.dtype = std::array{DType::float32, DType::uint8, DType::int8}[random.below(3)];
  return settings;
}

TEST(Photo, EveryInstructionSetAndEveryWindowGivesThePixelsOfTheWholePhoto) {
  Random random(3);
  for (int trial = 0; trial < 160; ++trial) {
    const std::string file = random_jpeg(random_size(random, 90), 1 + trial % 8, trial % 3 == 0, random);
    const Preprocessing settings = random_preprocessing(random);
    const Tensor whole = prepared(file, settings, Decoding::whole),
                 reduced = prepared(file, settings, Decoding::reduced);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_TRUE(prepared(file, settings) == whole) << hwy::TargetName(target) << " in trial " << trial;
      EXPECT_TRUE(prepared(file, settings, Decoding::reduced) == reduced)
          << hwy::TargetName(target) << " in trial " << trial;
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Photo, ACropDecodesOnlyWhatItNeeds) {
  const Placement placement = place({640, 480}, {.size = {224, 224}, .fit = Fit::crop, .crop_ratio = 0.875});
  EXPECT_EQ(std::tuple(placement.across.resized, placement.across.first, placement.down.first),
            std::tuple(341, 58, 16));
  const Span rows = pixels_read(placement.down, Filter::bilinear, 1, false);
  EXPECT_EQ(std::pair(rows.begin, rows.end), std::pair(29, 451));
}

TEST(Photo, ASliverIsNotResizedWhole) {
  Random random(4);
  for (const Filter filter : {Filter::nearest, Filter::lanczos})
    EXPECT_EQ(
        prepared(random_png({1, max_side}, random), {.size = {300, 300}, .fit = Fit::crop, .filter = filter})
            .size(),
        270'000);
}

TEST(Photo, OrientationIsReadInEitherByteOrderAndDamageMeansUpright) {
  EXPECT_EQ(exif_orientation(exif_with(6)), 6);
  EXPECT_EQ(exif_orientation("MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\x08\0\0"s), 8);
  EXPECT_EQ(exif_orientation(exif_with(9)), 1);
  EXPECT_EQ(exif_orientation("II*\0\xff\xff\xff\xff"s), 1);
}

TEST(Photo, AJpegWithAHoleInItsDataIsRefused) {
  Random random(5);
  std::string file = random_jpeg({64, 64}, 1, false, random);
  file.erase(file.size() - 900, 800);
  EXPECT_THAT(refusal([&] { examine_photo(file, {}); }), HasSubstr("premature end"));
}

TEST(Photo, DamagedFilesAreDecodedOrRefused) {
  Random random(6);
  const std::string bmp_header = "BM\0\0\0\0\0\0\0\0\x3e\0\0\0\x28\0\0\0\4\0\0\0\2\0\0\0\1\0"s;
  const std::string bmp_rest = std::string(15, '\0') + "\2\0\0\0\0\0\0\0\1\2\3\0\4\5\6\0"s;
  const std::string webp =
      "RIFF\x1a\0\0\0WEBPVP8L\x0d\0\0\0\x2f\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07\0"s;
  const std::array files{random_jpeg({24, 20}, 6, false, random),
                         random_jpeg({24, 20}, 3, true, random),
                         random_png({9, 7}, random),
                         webp,
                         bmp_header + "\x08\0\1"s + bmp_rest + "\1\1\0\3\1\0\1\0\0\0\0\2\2\0\2\1\0\1"s,
                         bmp_header + "\x10\0\0"s + bmp_rest + std::string(16, '\x55')};
  for (const std::string& valid : files) {
    expect_parsed_or_refused(valid, [](const std::string& file) {
      prepared(file, {.size = {5, 5}, .fit = Fit::crop, .crop_ratio = 0.5, .max_pixels = 1 << 14});
    });
  }
}

}  // namespace
}  // namespace bakeoff
