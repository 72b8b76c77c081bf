#include "inputs/image/preprocessing.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

constexpr int max_tensor_side = 16'384;

class PixelParser {
 public:
  explicit PixelParser(const PixelSettings& settings) : settings_(settings) {}

  /// The flag's form lists its words in the order of the value's type.
  template <typename Choice>
  void choice(const std::string& name, Choice& value) const {
    if (!settings_.contains(name)) return;
    const auto words = split(std::ranges::find(pixel_flags(), name, &PixelFlag::name)->form, '|');
    const auto found = std::ranges::find(words, settings_.at(name));
    if (found == words.end()) refuse(name, join(words));
    value = static_cast<Choice>(found - words.begin());
  }

  void number(const std::string& name, double& value, double least, double most,
              const std::string& what) const {
    if (settings_.contains(name)) value = within(name, settings_.at(name), least, most, what);
  }

  void per_channel(const std::string& name, std::array<double, 3>& values, std::size_t channels, double least,
                   double most, const std::string& what) const {
    if (!settings_.contains(name)) return;
    const std::string form =
        what + (channels == 1 ? ", since grey has one channel" : ", or one for each of 3 channels");
    const auto parts = split(settings_.at(name), ',');
    if (parts.size() != 1 && parts.size() != channels) refuse(name, form);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = within(name, parts[i % parts.size()], least, most, form);
  }

  void size(Size& value) const {
    if (!settings_.contains("size")) return;
    const auto parts = split(settings_.at("size"), 'x');
    const auto side = [&](const std::string& text) {
      const std::int64_t pixels = parse_integer(text).value_or(0);
      if (parts.size() > 2 || pixels < 1 || pixels > max_tensor_side)
        refuse("size", fmt::format("WIDTHxHEIGHT, each from 1 to {}", format_count(max_tensor_side)));
      return static_cast<int>(pixels);
    };
    value = {side(parts.front()), side(parts.back())};
  }

  void dtype(DType& value) const {
    if (!settings_.contains("dtype")) return;
    value = dtype_from_name(settings_.at("dtype")).value_or(DType::string);
    if (value == DType::string || value == DType::boolean)
      refuse("dtype", "a type of number, such as float32 or uint8");
  }

  void quantisation(Preprocessing& value) const {
    if (!settings_.contains("quantise")) return;
    const std::string form = "a positive step and a zero point, such as 1/255,-128";
    const auto parts = split(settings_.at("quantise"), ',');
    if (parts.size() != 2) refuse("quantise", form);
    const double step = within("quantise", parts[0], 1e-12, 1e9, form),
                 zero = within("quantise", parts[1], -1e9, 1e9, form);
    for (std::size_t i = 0; i < value.mean.size(); ++i) {
      value.deviation[i] *= step;
      value.mean[i] -= zero * value.deviation[i];
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& name, const std::string& what) const {
    throw InputError("--{} takes {}, not \"{}\"", name, what, settings_.at(name));
  }

  /// A number, or a fraction such as 1/255.
  double within(const std::string& name, const std::string& text, double least, double most,
                const std::string& what) const {
    const std::size_t slash = text.find('/');
    const double value = parse_number(text.substr(0, slash)).value_or(NAN) /
                         (slash == text.npos ? 1 : parse_number(text.substr(slash + 1)).value_or(NAN));
    if (!(value >= least && value <= most)) refuse(name, what);
    return value;
  }

  const PixelSettings& settings_;
};

/// Whether the settings only make sense for pixels of more than 8 bits, or ask for the pixels as they are.
bool wants_stored_values(const Preprocessing& settings) {
  const bool is_raw = settings.scale == 1 && settings.mean[0] == 0 && settings.deviation[0] == 1;
  return (is_raw && size_of(settings.dtype) > 1) || settings.scale < 1.0 / 300 ||
         std::max(settings.mean[0], settings.deviation[0]) > 300 * settings.scale;
}

}  // namespace

Shape Preprocessing::shape(std::size_t batch) const {
  Shape shape{static_cast<std::int64_t>(batch), size.height, size.width};
  shape.insert(is_channels_last ? shape.end() : shape.begin() + 1, static_cast<std::int64_t>(channels()));
  return shape;
}

const std::vector<PixelFlag>& pixel_flags() {
  static const std::vector<PixelFlag> flags{
      {"max-pixels", "N", "A larger photo is refused. Default: 120 million"},
      {"exif", "ignore|apply", "The photo's orientation. Default: apply"},
      {"size", "WxH", "The tensor's width and height. Default: the input's"},
      {"fit", "crop|letterbox|stretch|native", "How the photo gets that size; native keeps its own"},
      {"crop-ratio", "RATIO", "The share of the resized photo that is kept. Default: 0.875 for crop"},
      {"centre", "round|floor", "Where an odd margin puts the crop: as torchvision, or as transformers"},
      {"anchor", "centre|top-left", "Where a letterbox puts the photo. Default: centre"},
      {"fill", "N[,N,N]", "A letterbox's bars, from 0 to 255. Default: 127"},
      {"filter", "bilinear|bicubic|lanczos|hamming|box|nearest|aliased",
       "Pillow's, or bilinear without antialiasing. Default: bilinear"},
      {"colour", "rgb|bgr|grey", "The channels"},
      {"bits", "N", "How many bits a 16-bit PNG uses, such as 12; their range is brought to 0-255"},
      {"scale", "NUMBER", "A value is (pixel * scale - mean) / std; such as 1/255"},
      {"mean", "N[,N,N]", "The means, in the order of the tensor's channels"},
      {"std", "N[,N,N]", "The deviations, in the same order"},
      {"quantise", "STEP,ZERO", "A value then becomes value / STEP + ZERO. Default: the input's own"},
      {"layout", "nchw|nhwc", "Channels first, or last"},
      {"dtype", "TYPE", "The tensor's type, such as float32 or uint8"},
      {"size-order", "hw|wh",
       "For a second input that takes the photo's size. Default: hw, or wh for orig_target_sizes"},
  };
  return flags;
}

Preprocessing parse_preprocessing(const PixelSettings& settings) {
  const PixelParser parser(settings);
  Preprocessing result;
  auto max_pixels = static_cast<double>(result.max_pixels);
  parser.number("max-pixels", max_pixels, 1, 5e8, "a number from 1 to 500 million");
  result.max_pixels = static_cast<std::uint64_t>(max_pixels);
  parser.choice("exif", result.applies_exif);
  parser.choice("fit", result.fit);
  parser.size(result.size);
  parser.number("crop-ratio", result.crop_ratio, 0.1, 1, "a ratio from 0.1 to 1, such as 0.875 or 224/232");
  parser.choice("centre", result.floors_crop);
  parser.choice("anchor", result.is_at_top_left);
  parser.choice("filter", result.filter);
  parser.choice("colour", result.colour);
  parser.per_channel("fill", result.fill, result.channels(), 0, 255, "a number from 0 to 255");
  parser.number("scale", result.scale, 1e-9, 1e9, "a positive number, such as 1/255");
  parser.per_channel("mean", result.mean, result.channels(), -1e9, 1e9, "a number");
  parser.per_channel("std", result.deviation, result.channels(), 1e-9, 1e9, "a positive number");
  parser.choice("layout", result.is_channels_last);
  parser.dtype(result.dtype);
  parser.choice("size-order", result.swaps_size);
  double bits = 16;
  parser.number("bits", bits, 8, 16, "a number from 8 to 16");
  result.deep_gain =
      !settings.contains("bits") && wants_stored_values(result) ? 1 : 255 / (std::exp2(bits) - 1);
  parser.quantisation(result);
  return result;
}

std::string format_size(Size size) { return fmt::format("{}x{}", size.width, size.height); }

std::string format_quantisation(const Quantisation& quantisation) {
  return fmt::format("{:.9g},{:g}", quantisation.scale, quantisation.zero_point);
}

const std::map<std::string, PixelSettings>& presets() {
  const auto preset = [](PixelSettings others, const char* scale, const char* mean, const char* deviation) {
    others.insert({{"scale", scale}, {"mean", mean}, {"std", deviation}});
    return others;
  };
  const PixelSettings ultralytics = preset(
      {{"size", "640x640"}, {"fit", "letterbox"}, {"fill", "114"}, {"filter", "aliased"}}, "1/255", "0", "1");
  static const std::map<std::string, PixelSettings> all{
      {"imagenet",
       preset({{"size", "224x224"}, {"fit", "crop"}}, "1/255", "0.485,0.456,0.406", "0.229,0.224,0.225")},
      {"inception", preset({{"size", "299x299"}, {"fit", "crop"}}, "1/255", "0.5", "0.5")},
      {"efficientnet-lite", preset({{"size", "224x224"}, {"fit", "crop"}}, "1", "127", "128")},
      {"caffe",
       preset({{"size", "224x224"}, {"fit", "crop"}, {"colour", "bgr"}}, "1", "103.939,116.779,123.68", "1")},
      {"clip", preset({{"size", "224x224"}, {"fit", "crop"}, {"crop-ratio", "1"}, {"filter", "bicubic"}},
                      "1/255", "0.48145466,0.4578275,0.40821073", "0.26862954,0.26130258,0.27577711")},
      {"yolo", preset({{"size", "416x416"}, {"fit", "letterbox"}}, "1/255", "0", "1")},
      {"yolox", preset({{"size", "640x640"},
                        {"fit", "letterbox"},
                        {"anchor", "top-left"},
                        {"fill", "114"},
                        {"filter", "aliased"},
                        {"colour", "bgr"}},
                       "1", "0", "1")},
      {"yolov5", ultralytics},
      {"yolov8", ultralytics},
      {"detr",
       preset({{"size", "800x800"}, {"fit", "stretch"}}, "1/255", "0.485,0.456,0.406", "0.229,0.224,0.225")},
      {"deim", preset({{"size", "640x640"}, {"fit", "stretch"}, {"size-order", "wh"}}, "1/255", "0", "1")},
      {"deeplab", preset({{"size", "513x513"}, {"fit", "stretch"}}, "1", "127.5", "127.5")},
      {"ssd", preset({{"fit", "native"}}, "1", "0", "1")},
      {"ultraface", preset({{"size", "320x240"}, {"fit", "stretch"}}, "1", "127", "128")},
      {"unit", preset({}, "1/255", "0", "1")},
      {"raw", preset({}, "1", "0", "1")},
  };
  return all;
}

}  // namespace bakeoff
