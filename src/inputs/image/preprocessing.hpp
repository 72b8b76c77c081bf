// Preprocessing says how a photo becomes a tensor. This file also reads and writes those settings as text.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/core/quantisation.hpp"
#include "inputs/image/decode.hpp"

namespace bakeoff {

enum class Fit { crop, letterbox, stretch, native };
enum class Filter { bilinear, bicubic, lanczos, hamming, box, nearest, aliased };
enum class Colour { rgb, bgr, grey };

struct Preprocessing {
  Size size;
  Fit fit = Fit::stretch;
  double crop_ratio = 1;        ///< The ratio of the tensor's side to the resized photo's.
  bool floors_crop = false;     ///< It rounds odd margins as transformers does, and not as torchvision.
  bool is_at_top_left = false;  ///< A letterbox has its bars at the right and the bottom alone.
  Filter filter = Filter::bilinear;
  std::array<double, 3> fill{};  ///< These three are in the order of the tensor's channels.
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{1, 1, 1};
  double scale = 1;  ///< A value is (pixel × scale − mean) / deviation.
  /// What a 16-bit pixel is multiplied by first. It is 1 where the settings are not those of 8-bit pixels.
  double deep_gain = 255.0 / 65535;
  Colour colour = Colour::rgb;
  bool is_channels_last = false;
  DType dtype = DType::float32;
  bool applies_exif = true;
  bool swaps_size = false;  ///< An input for the photo's size takes the width first.
  std::uint64_t max_pixels = default_max_pixels;

  std::size_t channels() const { return colour == Colour::grey ? 1 : 3; }
  Shape shape(std::size_t batch) const;
};

/// Values as they are typed, by their flags' names. Presets, hub configs and workers all speak this.
using PixelSettings = std::map<std::string, std::string>;

struct PixelFlag {
  std::string name, form, help;
};

/// The flags are in the order in which they act.
const std::vector<PixelFlag>& pixel_flags();

/// A quantisation becomes part of the mean and the deviation. Throws InputError naming the flag.
Preprocessing parse_preprocessing(const PixelSettings& settings);

std::string format_size(Size size);  ///< Returns "320x240", with the width first.
std::string format_quantisation(const Quantisation& quantisation);  ///< Returns what --quantise takes.

const std::map<std::string, PixelSettings>& presets();

}  // namespace bakeoff
