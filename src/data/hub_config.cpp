#include "data/hub_config.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_config_bytes = 64 << 20;

/// Not an object if the file is missing or is not JSON.
nlohmann::json read_config(const fs::path& path) {
  try {
    std::string bytes;
    return nlohmann::json::parse(read_into(bytes, path, max_config_bytes), nullptr, false);
  } catch (const InputError&) {
    return {};
  }
}

std::string listed_numbers(const nlohmann::json& json) {
  const auto values = json.is_array() ? json.get<std::vector<double>>() : std::vector{json.get<double>()};
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const double value : values) parts.push_back(fmt::format("{:.8g}", value));
  return join(parts, ",");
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

/// False if its resize is none of the fits.
bool take_geometry(const nlohmann::json& config, PixelSettings& settings) {
  if (!config.value("do_resize", true) || !config.contains("size"))
    return !config.value("do_center_crop", false);
  const nlohmann::json& size = config["size"];
  if (size.contains("longest_edge") || config.contains("max_size")) return false;
  const Size resized = size_in(size);
  const std::string kind =
      lower_case(config.value("image_processor_type", config.value("feature_extractor_type", "")));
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

HubConfig from_transformers(nlohmann::json config) {
  for (auto entry = config.begin(); entry != config.end();)
    entry = entry->is_null() ? config.erase(entry) : std::next(entry);
  HubConfig result{{{"scale", "1/255"}, {"mean", "0"}, {"std", "1"}}, "preprocessor_config.json"};
  PixelSettings& settings = result.settings;
  if (!take_geometry(config, settings))
    result.notes.push_back(result.file + " resizes in a way that no --fit does, so its size was not used.");
  // Numbered as in Pillow.
  constexpr std::array filters{"nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"};
  if (const auto filter = config.value("resample", filters.size()); filter < filters.size())
    settings["filter"] = filters[filter];
  const double scale = config.value("do_rescale", true) ? config.value("rescale_factor", 1.0 / 255) : 1;
  if (std::abs(scale * 255 - 1) > 1e-6) settings["scale"] = listed_numbers(scale);
  // MobileViT, the one that flips channels, saves a mean that it does not use.
  if (config.value("do_normalize", !config.contains("do_flip_channel_order")) &&
      config.contains("image_mean")) {
    settings["mean"] = listed_numbers(config["image_mean"]);
    settings["std"] = listed_numbers(config.at("image_std"));
  }
  if (config.value("do_flip_channel_order", false)) settings["colour"] = "bgr";
  for (const char* step :
       {"do_pad", "include_top", "rescale_offset", "keep_aspect_ratio", "do_color_quantize"}) {
    if (config.contains(step) && config[step] == true)
      result.notes.push_back(fmt::format("{} sets {}, which bakeoff does not reproduce.", result.file, step));
  }
  return result;
}

}  // namespace

HubConfig read_hub_config(const fs::path& folder) {
  const bool is_transformers = fs::exists(folder / "preprocessor_config.json");
  const fs::path path = folder / (is_transformers ? "preprocessor_config.json" : "config.json");
  const auto config = read_config(path);
  try {
    if (is_transformers && !config.is_object()) throw InputError("it is not a JSON object");
    HubConfig result = is_transformers ? from_transformers(config)
                       : config.contains("pretrained_cfg")
                           ? HubConfig{from_timm(config["pretrained_cfg"]), "timm's config"}
                           : HubConfig{};
    parse_preprocessing(result.settings);
    return result;
  } catch (const std::exception& error) {
    throw InputError("cannot use {}: {}; a --preset takes its place", path.string(), error.what());
  }
}

std::vector<std::string> hub_class_names(const fs::path& folder) {
  const auto config = read_config(folder / "config.json");
  std::vector<std::string> names;
  try {
    if (config.contains("label_names")) return config["label_names"];
    while (config.contains("id2label") && names.size() < config["id2label"].size())
      names.push_back(config["id2label"].at(std::to_string(names.size())));
    return names;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace bakeoff
