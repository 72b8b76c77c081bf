// What a run did with its photos.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// From a file to an answer, in order.
inline constexpr std::array<const char*, 4> stage_names{"read", "decode", "preprocess", "inference"};

/// The origin of a setting that nothing vouches for.
inline constexpr std::string_view assumed = "assumed";

/// One setting of the preprocessing, as its flag takes it.
struct PixelChoice {
  std::string name, value;
  std::string origin;  ///< Such as "from preset imagenet".
};

/// As flags, grouped by where each came from.
std::string preprocessing_sentence(const std::vector<PixelChoice>& choices);

struct SkippedPhoto {
  std::string file, reason;
};

struct PhotoRecord {
  std::vector<PixelChoice> preprocessing;
  std::uint64_t found = 0;
  std::uint64_t used = 0;
  std::vector<SkippedPhoto> skipped;  ///< The broken ones among those that were looked at.
};

/// Empty if no photo was skipped.
std::string skipped_sentence(const PhotoRecord& photos);

}  // namespace bakeoff
