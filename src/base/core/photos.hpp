// These types record what a run did with its photos.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// The origin of a setting that nothing vouches for.
inline constexpr std::string_view assumed = "assumed";

/// One setting of the preprocessing, as its flag takes it.
struct PixelChoice {
  std::string name, value;
  std::string origin;  ///< An example is "from preset imagenet".
};

/// Returns whether nothing vouches for the scale, the mean or the std, of an input that wants them.
bool has_guessed_values(const std::vector<PixelChoice>& choices);
/// A command that cannot go on with such a guess says this.
inline constexpr const char* values_question =
    "the model does not say how its pixels are normalised; give --preset (such as imagenet, or unit for 0 to "
    "1, or raw "
    "for 0 to 255), or --scale, --mean and --std";

/// Returns the choices as flags, grouped by where each came from.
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

/// The sentence is empty if no photo was skipped.
std::string skipped_sentence(const PhotoRecord& photos);

}  // namespace bakeoff
