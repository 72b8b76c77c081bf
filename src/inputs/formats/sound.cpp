#include "inputs/formats/sound.hpp"

#include <sndfile.h>
#include <soxr.h>

#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

std::vector<float> mixed_samples(SNDFILE* file, std::size_t channels, std::size_t most) {
  constexpr std::size_t block_samples = 4096;
  std::vector<float> mixed, block(block_samples * channels);
  while (mixed.size() < most) {
    const auto count = static_cast<std::size_t>(sf_readf_float(file, block.data(), block_samples));
    if (count == 0) break;
    for (const float* own = block.data(); own < block.data() + count * channels; own += channels)
      mixed.push_back(std::accumulate(own, own + channels, 0.0F) / static_cast<float>(channels));
  }
  return mixed;
}

}  // namespace

bool is_named_as_sound(const std::filesystem::path& path) {
  return contains(std::array{".wav", ".flac", ".ogg", ".mp3"}, lower_case(path.extension()));
}

Sound read_sound(const std::filesystem::path& path, std::optional<int> rate, std::size_t most_samples) {
  const auto refusal = [&](const std::string& cause) {
    return InputError("cannot use {}: {}", path.string(), cause);
  };
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &info), sf_close);
  if (!file) throw refusal(sf_strerror(nullptr));
  if (info.samplerate < lowest_sound_rate || info.samplerate > highest_sound_rate)
    throw refusal(fmt::format("it claims {} samples a second", info.samplerate));
  Sound sound{
      .rate = rate.value_or(info.samplerate), .file_rate = info.samplerate, .file_channels = info.channels};
  const double stretch = static_cast<double>(sound.rate) / sound.file_rate;
  sound.samples =
      mixed_samples(file.get(), static_cast<std::size_t>(info.channels),
                    static_cast<std::size_t>(std::ceil(static_cast<double>(most_samples) / stretch)));
  if (sf_error(file.get()) != SF_ERR_NO_ERROR) throw refusal(sf_strerror(file.get()));
  if (sound.rate != sound.file_rate) {
    std::vector<float> resampled(
        static_cast<std::size_t>(static_cast<double>(sound.samples.size()) * stretch) + 2);
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);  // A bundle's Python resamples so too.
    std::size_t count = 0;
    if (const soxr_error_t error =
            soxr_oneshot(sound.file_rate, sound.rate, 1, sound.samples.data(), sound.samples.size(), nullptr,
                         resampled.data(), resampled.size(), &count, nullptr, &quality, nullptr))
      throw refusal(error);
    resampled.resize(count);
    sound.samples = std::move(resampled);
  }
  if (sound.samples.empty()) throw refusal("it holds no sound");
  sound.samples.resize(std::min(sound.samples.size(), most_samples));
  return sound;
}

}  // namespace bakeoff
