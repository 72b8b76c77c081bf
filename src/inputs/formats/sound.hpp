// This file reads sound, with libsndfile and soxr.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace bakeoff {

inline constexpr int lowest_sound_rate = 100, highest_sound_rate = 768'000;

struct Sound {
  std::vector<float> samples;  ///< Its channels are averaged, and full scale is 1.
  int rate = 0;
  int file_rate = 0, file_channels = 0;
};

bool is_named_as_sound(const std::filesystem::path& path);

/// Reads at most `most_samples`, at `rate` or else at the file's own. Throws InputError.
Sound read_sound(const std::filesystem::path& path, std::optional<int> rate, std::size_t most_samples);

}  // namespace bakeoff
