#include "inputs/workload/photo_input.hpp"

#include <algorithm>
#include <array>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// A scale leaves no doubt. A mean and a std do if they are fractions, which they are of pixels from 0 to 1.
bool states_values(const PixelSettings& typed) {
  if (typed.contains("scale")) return true;
  if (!typed.contains("mean") || !typed.contains("std")) return false;
  const Preprocessing parsed = parse_preprocessing({{"mean", typed.at("mean")}, {"std", typed.at("std")}});
  return std::ranges::max(parsed.mean) <= 1 && std::ranges::max(parsed.deviation) <= 1;
}

bool types_values(const PixelFlags& flags) {
  return flags.typed.contains("scale") || flags.typed.contains("mean") || flags.typed.contains("std");
}

/// It holds settings in layers, each of which overrides those before it.
class Layers {
 public:
  void add(const PixelSettings& settings, const std::string& origin) {
    // A ratio belongs to the fit that it came with.
    if (settings.contains("fit") && settings.at("fit") != value("fit")) choices_.erase("crop-ratio");
    for (const auto& [name, text] : settings) choices_[name] = {name, text, origin};
  }

  void fill_in(const PixelSettings& settings, const std::string& origin) {
    for (const auto& [name, text] : settings) choices_.insert({name, {name, text, origin}});
  }

  std::string value(const std::string& name) const {
    return choices_.contains(name) ? choices_.at(name).value : "";
  }

  /// Adds the defaults, and leaves out what has no effect.
  std::vector<PixelChoice> finish(const PixelFlags& flags, const std::string& origin, bool has_size_input) {
    // A size that the user gives an open model is meant to be used.
    if (flags.typed.contains("size") && !flags.typed.contains("fit") && value("fit") == "native")
      choices_.erase("fit");
    fill_in({{"fit", value("size").empty() ? "native" : "stretch"},
             {"colour", "rgb"},
             {"layout", "nchw"},
             {"dtype", "float32"}},
            origin);
    const std::string fit = value("fit"), dtype = value("dtype");
    const bool is_integer = dtype.find("float") == std::string::npos && !choices_.contains("quantise");
    fill_in({{"filter", "bilinear"}, {"fill", "127"}, {"size-order", "hw"}}, origin);
    fill_in({{"scale", is_integer ? "1" : "1/255"},
             {"mean", is_integer && dtype == "int8" ? "128" : "0"},
             {"std", "1"}},
            states_values(flags.typed) ? "by default" : origin);
    if (fit == "crop") fill_in({{"crop-ratio", "0.875"}}, origin);

    const auto drop_unless = [&](bool acts, const std::string& name, const std::string& why) {
      if (!acts && flags.typed.contains(name)) throw InputError("--{} has no effect {}", name, why);
      if (!acts) choices_.erase(name);
    };
    const std::string with_this_fit = "with --fit " + fit;
    drop_unless(fit != "native", "size", with_this_fit);
    drop_unless(fit != "native", "filter", with_this_fit);
    drop_unless(fit == "letterbox", "fill", with_this_fit);
    drop_unless(fit == "letterbox", "anchor", with_this_fit);
    drop_unless(fit == "crop" || fit == "stretch", "crop-ratio", with_this_fit);
    drop_unless(choices_.contains("crop-ratio"), "centre", with_this_fit);
    drop_unless(has_size_input, "size-order", "without an input that takes the photo's size");
    if (fit != "native" && value("size").empty()) throw InputError("--fit {} needs --size WIDTHxHEIGHT", fit);

    std::vector<PixelChoice> choices;
    for (const PixelFlag& flag : pixel_flags()) {
      if (choices_.contains(flag.name)) choices.push_back(choices_[flag.name]);
    }
    parse_preprocessing(settings_of(choices));
    return choices;
  }

 private:
  std::map<std::string, PixelChoice> choices_;
};

PixelSettings without_values(PixelSettings settings) {
  for (const char* name : {"scale", "mean", "std"}) settings.erase(name);
  return settings;
}

/// A model that takes integers, and has no scale for them, does its own normalising.
PixelSettings for_type(PixelSettings settings, const PixelSettings& facts) {
  const bool is_real = !facts.contains("dtype") || facts.at("dtype").find("float") != std::string::npos ||
                       facts.contains("quantise");
  return is_real ? std::move(settings) : without_values(std::move(settings));
}

/// The values that spread 0 to 255 over a quantised input's whole range.
PixelSettings spanning_values(const TensorSpec& spec) {
  const auto [least, most] = range_of(*spec.quantisation, *spec.dtype);
  return {{"scale", fmt::format("{:.9g}", (most - least) / 255)},
          {"mean", fmt::format("{:.9g}", 0 - least)},
          {"std", "1"}};
}

/// Whether its range is one that pixels are commonly brought to. Any other was found by calibration, after a
/// normalisation that the range does not tell.
bool has_range_of_pixels(const TensorSpec& spec) {
  const auto range = range_of(*spec.quantisation, *spec.dtype);
  return std::ranges::any_of(
      std::array<std::pair<double, double>, 5>{{{0, 1}, {-1, 1}, {-0.5, 0.5}, {0, 255}, {-128, 127}}},
      [&](const auto& usual) {
        return std::abs(range.first - usual.first) + std::abs(range.second - usual.second) <
               0.03 * (usual.second - usual.first);
      });
}

void require_within_range(const std::vector<PixelChoice>& choices, const TensorSpec& spec) {
  PixelSettings settings = settings_of(choices);
  settings.erase("quantise");
  const Preprocessing real = parse_preprocessing(settings);
  const double low = -real.mean[0] / real.deviation[0],
               high = (255 * real.scale - real.mean[0]) / real.deviation[0];
  const auto [least, most] = range_of(*spec.quantisation, *spec.dtype);
  if (2 * (std::min(high, most) - std::max(low, least)) > high - low) return;
  throw InputError(
      "input \"{}\" stands for values from {:.4g} to {:.4g}, and this preprocessing makes {:.4g} to {:.4g}; "
      "give that of the "
      "float model, which bakeoff then quantises",
      spec.name, least, most, low, high);
}

const PixelSettings& preset_named(const std::string& name) {
  if (presets().contains(name)) return presets().at(name);
  const auto names = mapped(presets(), [](const auto& preset) { return preset.first; });
  throw InputError("--preset cannot be \"{}\"; it takes: {}", name, join(names));
}

bool may_be_channels(const Dimension& dimension) {
  const std::int64_t size = dimension.size.value_or(0);
  return size == 1 || size == 3;
}

bool takes_pixels(const TensorSpec& spec) {
  if (!spec.dtype || spec.dtype == DType::string || spec.container != Container::tensor) return false;
  if (!spec.dimensions) return true;
  const auto& dimensions = *spec.dimensions;
  return dimensions.size() == 4 && (may_be_channels(dimensions[1]) || may_be_channels(dimensions[3]) ||
                                    !dimensions[1].size || !dimensions[3].size);
}

/// What the input's shape and type leave no choice about.
PixelSettings told_by(const TensorSpec& spec, const std::vector<Dimension>& dimensions,
                      const PixelFlags& flags) {
  PixelSettings facts{{"dtype", std::string(name_of(*spec.dtype))}};
  if (spec.quantisation) facts["quantise"] = format_quantisation(*spec.quantisation);
  if (dimensions.size() != 4) return facts;
  const bool may_be_first = may_be_channels(dimensions[1]), may_be_last = may_be_channels(dimensions[3]);
  const bool is_last = may_be_first != may_be_last
                           ? may_be_last
                           : flags.typed.contains("layout") && flags.typed.at("layout") == "nhwc";
  if (may_be_first != may_be_last) facts["layout"] = is_last ? "nhwc" : "nchw";
  if (dimensions[is_last ? 3 : 1].size == 1) facts["colour"] = "grey";
  const auto height = dimensions[is_last ? 1 : 2].size, width = dimensions[is_last ? 2 : 3].size;
  if (height && width) facts["size"] = fmt::format("{}x{}", *width, *height);
  return facts;
}

/// The number of scores, if they are all that the model gives.
std::int64_t classes_of(const ModelDescription& model) {
  if (model.outputs.size() != 1 || !model.outputs[0].dimensions) return 0;
  const auto& dimensions = *model.outputs[0].dimensions;
  const auto is_one = [](const Dimension& dimension) { return dimension.size == 1; };
  return dimensions.size() >= 2 && std::all_of(dimensions.begin() + 2, dimensions.end(), is_one)
             ? dimensions[1].size.value_or(0)
             : 0;
}

/// RT-DETR's exporter, which D-FINE and DEIM share, gives its input for the photo's size this name.
bool takes_width_first(const ModelDescription& model, const PhotoInputs& inputs) {
  return inputs.size && model.inputs[*inputs.size].name == "orig_target_sizes";
}

/// What models of this signature usually want.
PixelSettings guess(const ModelDescription& model, const PhotoInputs& inputs, const PixelSettings& facts) {
  if (inputs.size) return presets().at(takes_width_first(model, inputs) ? "deim" : "yolo");
  const std::int64_t classes = classes_of(model);
  if (facts.contains("colour") || classes == 0) return {};
  if (classes != 1000 && classes != 1001) return {{"size", "224x224"}, {"fit", "crop"}};
  return presets().at(facts.contains("layout") && facts.at("layout") == "nhwc" ? "efficientnet-lite"
                                                                               : "imagenet");
}

std::vector<Dimension> fixed_at(const Shape& shape) {
  return mapped(shape, [](std::int64_t size) { return Dimension{size}; });
}

void require_agreement(const PixelFlags& flags, const PixelSettings& facts, const TensorSpec& spec) {
  const auto as_parsed = [](const std::string& name, const std::string& text) {
    return name == "size" ? format_size(parse_preprocessing({{name, text}}).size) : text;
  };
  for (const auto& [name, text] : flags.typed) {
    const bool is_resized = name == "fit" && text == "native" && facts.contains("size");
    if (is_resized || (facts.contains(name) && as_parsed(name, text) != facts.at(name))) {
      throw InputError("--{} {} does not suit input \"{}\", {} {}, whose {} is {}", name, text, spec.name,
                       spec.kind, format_dimensions(spec), is_resized ? "size" : name,
                       facts.at(is_resized ? "size" : name));
    }
  }
}

}  // namespace

bool takes_photo_size(const TensorSpec& spec) {
  const std::string name = lower_case(spec.name);
  return spec.dimensions && spec.dimensions->size() == 2 && spec.dimensions->back().size == 2 &&
         (name.find("shape") != std::string::npos || name.find("size") != std::string::npos);
}

PhotoInputs find_photo_inputs(const ModelDescription& model, const std::vector<std::size_t>& open) {
  std::vector<std::size_t> found;
  std::vector<std::string> described;
  std::optional<std::size_t> size;
  for (const std::size_t index : open) {
    const TensorSpec& spec = model.inputs[index];
    if (takes_pixels(spec)) found.push_back(index);
    if (takes_photo_size(spec) && !size) size = index;
    described.push_back(fmt::format("\"{}\" {}", spec.name, format_dimensions(spec)));
  }
  if (found.size() == 1) return {found.front(), size};
  if (found.empty()) {
    throw InputError(
        "photos need an input of shape [batch, channels, height, width] or [batch, height, width, channels], "
        "with 1 or 3 channels; the model has {}",
        described.empty() ? "none left" : list_in_words(described));
  }
  throw InputError("several of {} could take the photos; give the others their values with --input",
                   list_in_words(described));
}

std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags, const ModelDescription& model,
                                              const PhotoInputs& inputs, const HubConfig& config,
                                              const std::optional<Shape>& shape) {
  parse_preprocessing(flags.typed);
  const TensorSpec& spec = model.inputs[inputs.pixels];
  PixelSettings facts =
      told_by(spec, shape ? fixed_at(*shape) : spec.dimensions.value_or(std::vector<Dimension>{}), flags);
  const PixelSettings example = spec.example ? told_by(spec, fixed_at(spec.example->shape), flags) : facts;
  if (model.from_example && !shape) facts.erase("size");
  if (model.from_example && !spec.example && flags.typed.contains("dtype"))
    facts["dtype"] = flags.typed.at("dtype");
  require_agreement(flags, facts, spec);

  Layers layers;
  if (!flags.preset && config.settings.empty()) {
    const PixelSettings guessed = for_type(guess(model, inputs, facts), facts);
    layers.add(
        flags.typed.contains("mean") && flags.typed.contains("std") ? without_values(guessed) : guessed,
        std::string(assumed));
  }
  if (spec.quantisation && !types_values(flags))
    layers.add(spanning_values(spec),
               has_range_of_pixels(spec) ? "from the model's input" : std::string(assumed));
  if (takes_width_first(model, inputs)) layers.add({{"size-order", "wh"}}, "from the model's input");
  layers.add(example, "from the model's example");
  layers.add(for_type(config.settings, facts), "from " + config.file);
  if (flags.tried)
    layers.add(values_of_preset(*flags.tried),
               fmt::format("from preset {}, which the labels bear out", *flags.tried));
  if (flags.preset) {
    PixelSettings preset = for_type(preset_named(*flags.preset), facts);
    if (example.contains("size")) preset.erase("size");
    if (facts.contains("size") && preset.contains("fit") && preset.at("fit") == "native")
      preset["fit"] = "stretch";
    layers.add(preset, "from preset " + *flags.preset);
  }
  layers.add(facts, "from the model's input");
  layers.add(flags.typed, "as given");
  auto choices = layers.finish(flags, std::string(assumed), inputs.size.has_value());
  if (spec.quantisation) require_within_range(choices, spec);
  return choices;
}

PixelSettings choose_values(const PixelFlags& flags, const TensorSpec& spec) {
  if (const PixelSettings others = without_values(flags.typed); !others.empty())
    throw InputError("--{} is for photos; an array of bytes takes only --preset, --scale, --mean and --std",
                     others.begin()->first);
  PixelSettings values = flags.typed;
  if (const auto& preset = flags.preset ? flags.preset : flags.tried) values.merge(values_of_preset(*preset));
  if (values.empty() && spec.quantisation && has_range_of_pixels(spec)) return spanning_values(spec);
  if (values.empty()) return values;
  if (!states_values(values)) throw InputError("{} needs --scale beside it, such as 1/255 or 1", flags.any());
  values.insert({{"scale", "1/255"}, {"mean", "0"}, {"std", "1"}});
  return values;
}

PixelSettings values_of_preset(const std::string& name) {
  PixelSettings values = preset_named(name);
  std::erase_if(
      values, [](const auto& entry) { return entry.first != "colour" && !without_values({entry}).empty(); });
  return values;
}

std::vector<PixelChoice> choose_preprocessing(const PixelFlags& flags) {
  parse_preprocessing(flags.typed);
  Layers layers;
  if (flags.preset) {
    layers.add(for_type(preset_named(*flags.preset), flags.typed), "from preset " + *flags.preset);
  }
  layers.add(flags.typed, "as given");
  return layers.finish(flags, "by default", false);
}

PixelSettings settings_of(const std::vector<PixelChoice>& choices) {
  PixelSettings settings;
  for (const PixelChoice& choice : choices) settings[choice.name] = choice.value;
  return settings;
}

}  // namespace bakeoff
