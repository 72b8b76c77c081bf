// PhotoStages takes one photo after another from its file's bytes to a sample of a tensor, in two stages.
#pragma once

#include <span>

#include "inputs/image/placement.hpp"

namespace bakeoff {

enum class Decoding {
  whole,    ///< Every pixel.
  window,   ///< Only the pixels that the tensor needs are decoded, which gives the same tensor.
  reduced,  ///< A large JPEG is also decoded at a half, a quarter or an eighth, which does not.
};

/// It keeps its buffers between photos, and serves one thread.
class PhotoStages {
 public:
  PhotoStages(const Preprocessing& settings, Decoding decoding) : settings_(settings), decoding_(decoding) {}

  /// Throws InputError with the cause.
  void decode(std::string_view file);
  /// Takes rows of RGB bytes in place of a file. They begin `stride` bytes apart.
  void take_pixels(std::string_view rows, Size size, std::size_t stride);
  /// Returns the last photo's size once it is upright.
  Size photo_size() const { return header_.upright(); }
  /// Fills `sample`, which has room for the settings' shape at batch 1.
  void preprocess(std::span<std::byte> sample);

 private:
  PictureRequest choose(PictureHeader header);
  bool is_mirrored_across() const;
  bool is_mirrored_down() const;
  Window as_stored(Span across, Span down) const;
  void draw(void* sample, DType dtype);

  Preprocessing settings_;
  Decoding decoding_;
  PictureHeader header_;
  Placement placement_;
  int shrink_ = 1;
  Bitmap bitmap_;
  std::vector<std::int32_t> scratch_;
};

struct PhotoFacts {
  Size size;                          ///< The photo has this size once it is turned upright.
  std::optional<unsigned> deep_peak;  ///< The largest value, if it has 16 bits.
};

/// Decodes all of it, as cheaply as the format allows, so that damage shows. Throws InputError with the
/// cause.
PhotoFacts examine_photo(std::string_view file, const Preprocessing& settings);

}  // namespace bakeoff
