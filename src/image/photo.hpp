// Takes one photo after another from its file's bytes to a sample of a tensor, in two stages.
#pragma once

#include <span>

#include "image/placement.hpp"

namespace bakeoff {

enum class Decoding {
  whole,    ///< Every pixel.
  window,   ///< Those that the tensor needs, which gives the same tensor.
  reduced,  ///< Those, at a half, a quarter or an eighth of a large JPEG's size, which does not.
};

/// Keeps its buffers between photos. For one thread.
class PhotoStages {
 public:
  PhotoStages(const Preprocessing& settings, Decoding decoding) : settings_(settings), decoding_(decoding) {}

  /// Throws InputError with the cause.
  void decode(std::string_view file);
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

/// Its size once it is turned upright. Decodes all of it, as cheaply as the format allows, so that damage
/// shows. Throws InputError with the cause.
Size examine_photo(std::string_view file, const Preprocessing& settings);

}  // namespace bakeoff
