// These functions read what timm's and transformers' files beside a model say of its photos and classes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inputs/image/preprocessing.hpp"
#include "inputs/model/description.hpp"

namespace bakeoff {

struct HubConfig {
  PixelSettings settings;
  std::string file;            ///< The name of the one that gave them.
  std::string gap;             ///< A step of its resizing that bakeoff cannot take; empty if there is none.
  std::filesystem::path path;  ///< It is empty if no file gave any settings.
};

/// Reads preprocessor_config.json or processor_config.json, or else timm's part of config.json. Throws
/// InputError.
HubConfig read_hub_config(const std::filesystem::path& folder);

struct HubClasses {
  std::vector<std::string> names;
  bool is_multi_label = false, is_regression = false;
};

/// Reads config.json, if there is one. Throws InputError.
HubClasses read_hub_classes(const std::filesystem::path& folder);

/// Reads sentence-transformers' modules.json and the pooling's config, if they are there, and adds their
/// paths to `opened`. Throws InputError.
std::optional<Pooling> read_hub_pooling(const std::filesystem::path& folder,
                                        std::vector<std::filesystem::path>& opened);

}  // namespace bakeoff
