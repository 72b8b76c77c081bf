// Reads what the files beside a model say of its photos and classes, as timm and transformers write them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "image/preprocessing.hpp"

namespace bakeoff {

struct HubConfig {
  PixelSettings settings;
  std::string file;  ///< The name of the one that gave them.
  std::vector<std::string> notes;
};

/// From preprocessor_config.json, or else from timm's part of config.json. Throws InputError.
HubConfig read_hub_config(const std::filesystem::path& folder);

/// From config.json; empty if it has none.
std::vector<std::string> hub_class_names(const std::filesystem::path& folder);

}  // namespace bakeoff
