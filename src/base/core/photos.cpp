#include "base/core/photos.hpp"

#include <fmt/format.h>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

bool has_guessed_values(const std::vector<PixelChoice>& choices) {
  bool is_real = false, is_guessed = false;
  for (const auto& [name, value, origin] : choices) {
    is_real = is_real || name == "quantise" || (name == "dtype" && value.find("float") != value.npos);
    is_guessed = is_guessed || (origin == assumed && (name == "scale" || name == "mean" || name == "std"));
  }
  return is_real && is_guessed;
}

std::string preprocessing_sentence(const std::vector<PixelChoice>& choices) {
  std::vector<std::string> origins, groups;
  for (const PixelChoice& choice : choices) add_once(origins, choice.origin);
  for (const auto& origin : origins) {
    std::string& group = groups.emplace_back();
    for (const PixelChoice& choice : choices) {
      if (choice.origin == origin) group += fmt::format("--{} {} ", choice.name, choice.value);
    }
    group += "(" + origin + ")";
  }
  return "Preprocessing: " + join(groups, "; ") + ".";
}

std::string skipped_sentence(const PhotoRecord& photos) {
  constexpr std::size_t most_named = 10;
  if (photos.skipped.empty()) return "";
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(most_named, photos.skipped.size()); ++i)
    parts.push_back(fmt::format("{} ({})", photos.skipped[i].file, photos.skipped[i].reason));
  return fmt::format("Skipped {} of {}: {}{}.", format_count(photos.skipped.size()),
                     count_of(photos.found, "photo"), join(parts),
                     photos.skipped.size() > most_named ? "; --json lists the rest" : "");
}

}  // namespace bakeoff
