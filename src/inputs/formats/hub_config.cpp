#include "inputs/formats/hub_config.hpp"

#include <fmt/format.h>

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "base/os/encoding.hpp"
#include "base/os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_config_bytes = 64 << 20;

/// Empty if there is no such file. Throws InputError with the cause alone.
nlohmann::json read_config(const fs::path& path) {
  if (!fs::exists(fs::symlink_status(path))) return nlohmann::json::object();
  std::string bytes, text = decode_text(read_into(bytes, path, max_config_bytes));
  // Python writes these words for floats that JSON does not have.
  for (const std::string_view word : {" -Infinity", " Infinity", " NaN"}) {
    if (text.find(word) == text.npos || nlohmann::json::accept(text)) continue;
    for (std::size_t at = 0; (at = text.find(word, at)) != text.npos;) text.replace(at, word.size(), " 0");
  }
  auto config = nlohmann::json::parse(text, nullptr, false);
  if (!config.is_object()) throw InputError("it is not a JSON object");
  return config;
}

std::vector<double> numbers_in(const nlohmann::json& json) {
  return json.is_array() ? json.get<std::vector<double>>() : std::vector{json.get<double>()};
}

std::string listed_numbers(const nlohmann::json& json) {
  return fmt::format("{:.8g}", fmt::join(numbers_in(json), ","));
}

PixelSettings from_timm(const nlohmann::json& config) {
  const auto size = config.at("input_size").get<std::array<int, 3>>();
  const std::string mode = config.value("crop_mode", "center");
  return {{"size", format_size({size[2], size[1]})},
          {"fit", mode == "squash"   ? "stretch"
                  : mode == "border" ? "letterbox"
                                     : "crop"},
          {"crop-ratio", listed_numbers(config.value("crop_pct", 0.875))},
          {"filter", config.value("interpolation", "bilinear")},
          {"scale", "1/255"},
          {"mean", listed_numbers(config.at("mean"))},
          {"std", listed_numbers(config.at("std"))}};
}

Size size_in(const nlohmann::json& json) {
  if (json.is_number()) return {json, json};
  if (json.contains("shortest_edge")) return {json["shortest_edge"], json["shortest_edge"]};
  return json.is_array() ? Size{json.at(1), json.at(0)} : Size{json.at("width"), json.at("height")};
}

std::string class_of(const nlohmann::json& config) {
  return lower_case(config.value("image_processor_type", config.value("feature_extractor_type", "")));
}

/// False if its resize is none of the fits.
bool take_geometry(const nlohmann::json& config, PixelSettings& settings) {
  if (!config.value("do_resize", true) || !config.contains("size"))
    return !config.value("do_center_crop", false);
  const nlohmann::json& size = config["size"];
  if (size.contains("longest_edge") || config.contains("max_size")) return false;
  const Size resized = size_in(size);
  const std::string kind = class_of(config);
  // LeViT enlarges its size by 256/224 before it crops.
  if (kind.starts_with("levit") && !size.contains("height")) {
    const Size kept = size_in(config.value("crop_size", size));
    const std::string ratio = fmt::format("{}/{}", kept.width, std::int64_t{resized.width} * 256 / 224);
    settings.insert(
        {{"size", format_size(kept)}, {"fit", "crop"}, {"crop-ratio", ratio}, {"centre", "floor"}});
    return config.value("do_center_crop", true) && kept.width == kept.height;
  }
  const bool crops = config.value("do_center_crop", false) && config.contains("crop_size");
  const Size kept = crops ? size_in(config["crop_size"]) : resized;
  // Older files give one number, and leave its meaning to their class.
  bool keeps_aspect = size.contains("shortest_edge") ||
                      (size.is_number() && crops && !kind.starts_with("deit") && !kind.starts_with("beit"));
  if (config.contains("crop_pct") && resized == kept) {
    keeps_aspect = !kind.starts_with("convnext") || kept.width < 384;
    if (keeps_aspect) settings["crop-ratio"] = listed_numbers(config["crop_pct"]);
  } else if (crops && kept.width <= resized.width &&
             std::int64_t{kept.width} * resized.height == std::int64_t{kept.height} * resized.width) {
    settings["crop-ratio"] = fmt::format("{}/{}", kept.width, resized.width);
  } else if (crops || keeps_aspect) {
    return false;
  }
  settings.insert(
      {{"size", format_size(kept)}, {"fit", keeps_aspect ? "crop" : "stretch"}, {"centre", "floor"}});
  return true;
}

/// Takes none where the file leaves them to its class's defaults.
void take_values(const nlohmann::json& config, PixelSettings& settings) {
  // MobileViT, the one that flips channels, saves a mean that it does not use.
  const bool normalises = config.value(
      "do_normalize", config.contains("image_mean") && !config.contains("do_flip_channel_order"));
  if (normalises && !config.contains("image_mean")) return;
  if (!normalises && !config.contains("do_normalize") && !config.contains("do_rescale") &&
      !config.contains("do_flip_channel_order"))
    return;
  const double scale = config.value("do_rescale", true) ? config.value("rescale_factor", 1.0 / 255) : 1;
  std::vector<double> mean = numbers_in(normalises ? config["image_mean"] : nlohmann::json(0));
  std::vector<double> deviation = numbers_in(normalises ? config.at("image_std") : nlohmann::json(1));
  // EfficientNet takes 1 from the rescaled pixels, and divides by the std a second time.
  for (double& value : mean)
    value += config.value("rescale_offset", false) && config.value("do_rescale", true) ? 1 : 0;
  if (config.value("include_top", false)) {
    const std::vector<double> again = numbers_in(config.at("image_std"));
    deviation = normalises ? deviation : std::vector<double>(again.size(), 1);
    std::ranges::transform(deviation, again, deviation.begin(), std::multiplies{});
  }
  settings["scale"] = std::abs(scale * 255 - 1) > 1e-6 ? listed_numbers(scale) : "1/255";
  settings["mean"] = listed_numbers(mean);
  settings["std"] = listed_numbers(deviation);
}

HubConfig from_transformers(nlohmann::json config, const std::string& file) {
  for (auto entry = config.begin(); entry != config.end();)
    entry = entry->is_null() ? config.erase(entry) : std::next(entry);
  if (class_of(config).starts_with("mobilevit")) config.emplace("do_flip_channel_order", true);
  HubConfig result{.file = file};
  PixelSettings& settings = result.settings;
  if (!take_geometry(config, settings)) result.gap = file + " resizes in a way that no --fit does";
  // Numbered as in Pillow.
  constexpr std::array filters{"nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"};
  if (const auto filter = config.value("resample", filters.size()); filter < filters.size())
    settings["filter"] = filters[filter];
  take_values(config, settings);
  if (config.value("do_flip_channel_order", false)) settings["colour"] = "bgr";
  for (const char* step : {"do_pad", "keep_aspect_ratio", "do_color_quantize", "do_thumbnail",
                           "do_align_long_axis", "do_image_splitting"}) {
    if (config.contains(step) && config[step] == true)
      result.gap = fmt::format("{} sets {}, which bakeoff does not reproduce", file, step);
  }
  return result;
}

HubConfig config_in(const fs::path& path) {
  const auto config = read_config(path);
  const std::string file = path.filename();
  if (config.contains("image_processor")) return from_transformers(config["image_processor"], file);
  if (file == "preprocessor_config.json" && !config.empty()) return from_transformers(config, file);
  if (!config.contains("pretrained_cfg")) return {};
  HubConfig result{from_timm(config["pretrained_cfg"]), "timm's config"};
  if (result.settings["fit"] == "letterbox")
    result.gap = "timm's config pads with the mean and then crops, which no --fit does";
  return result;
}

}  // namespace

HubConfig read_hub_config(const fs::path& folder) {
  for (const char* name : {"processor_config.json", "preprocessor_config.json", "config.json"}) {
    try {
      HubConfig result = config_in(folder / name);
      if (result.file.empty()) continue;
      parse_preprocessing(result.settings);
      result.path = folder / name;
      return result;
    } catch (const std::exception& error) {
      throw InputError("cannot use {}: {}; a --preset takes its place", (folder / name).string(),
                       error.what());
    }
  }
  return {};
}

HubClasses read_hub_classes(const fs::path& folder) {
  try {
    const auto config = read_config(folder / "config.json");
    const auto is_for = [&](const char* problem) {
      return config.contains("problem_type") && config["problem_type"] == problem;
    };
    HubClasses classes{.is_multi_label = is_for("multi_label_classification"),
                       .is_regression = is_for("regression")};
    if (config.contains("label_names") && config["label_names"].is_array()) {
      classes.names = config["label_names"];
    } else if (config.contains("id2label") && config["id2label"].is_object()) {
      // A detector's may leave gaps.
      for (const auto& [key, name] : config["id2label"].items()) {
        const std::int64_t number = parse_integer(key).value_or(-1);
        if (number < 0 || number >= 1 << 20)
          throw InputError("id2label has the key \"{}\", which is no class's number", key);
        classes.names.resize(std::max(classes.names.size(), static_cast<std::size_t>(number) + 1));
        classes.names[static_cast<std::size_t>(number)] =
            name.is_string() ? name.get<std::string>() : name.dump();
      }
    }
    return classes;
  } catch (const std::exception& error) {
    throw InputError("cannot use {}: {}; --class-names takes its place", (folder / "config.json").string(),
                     error.what());
  }
}

std::optional<Pooling> read_hub_pooling(const fs::path& folder, std::vector<fs::path>& opened) try {
  const fs::path modules = folder / "modules.json", config_file = folder / "1_Pooling/config.json";
  if (!fs::exists(modules) || !fs::exists(config_file)) return std::nullopt;
  append(opened, std::array{modules, config_file});
  Pooling pooling{.normalises = false};
  std::string bytes;
  for (const auto& module : nlohmann::json::parse(decode_text(read_into(bytes, modules, max_config_bytes)))) {
    const std::string name = split(module.at("type").get<std::string>(), '.').back();
    pooling.normalises = pooling.normalises || name == "Normalize";
    if (name != "Normalize" && name != "Transformer" && name != "Pooling")
      pooling.gap = fmt::format(
          "modules.json has a step {} that is not part of the model; export it with the model", name);
  }
  if (const fs::path file = folder / "config_sentence_transformers.json"; fs::exists(file)) {
    const auto own = read_config(opened.emplace_back(file));
    if (const auto name = own.value("default_prompt_name", nlohmann::json()); name.is_string())
      pooling.prompt = own.at("prompts").value(name.get<std::string>(), "");
  }
  // Newer files name the way, and older ones have a switch for each.
  const auto config = read_config(config_file);
  std::vector<std::string> ways;
  for (const auto& [key, value] : config.items()) {
    if (key == "pooling_mode") ways.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    if (key.starts_with("pooling_mode_") && value == true) ways.push_back(key.substr(13));
  }
  const std::map<std::string, std::string> known{
      {"mean", "mean"}, {"mean_tokens", "mean"}, {"cls", "cls"}, {"cls_token", "cls"}, {"lasttoken", "last"}};
  const std::string way = join(ways, " and ");
  if (known.contains(way)) pooling.kind = known.at(way);
  if (!known.contains(way))
    pooling.gap = fmt::format("it pools by \"{}\", which bakeoff does not; export that with the model", way);
  return pooling;
} catch (const std::exception& error) {
  throw InputError("cannot use the files for pooling in {}: {}", folder.string(), error.what());
}

}  // namespace bakeoff
