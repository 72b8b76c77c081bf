// Reads what --labels and --class-names name.
#pragma once

#include <filesystem>
#include <optional>

#include "core/labels.hpp"

namespace bakeoff {

/// A line for each class. Throws InputError.
std::vector<std::string> read_class_names(const std::filesystem::path& path);

/// `path` is an array, a table, or a folder with a folder for each class. `files` are the samples', within
/// their data's folder, if each sample is a file. Rows with a single 1 count as that class. Throws
/// InputError.
Labels read_labels(const std::filesystem::path& path, std::size_t samples,
                   const std::vector<std::string>& files,
                   const std::optional<std::filesystem::path>& class_names);

}  // namespace bakeoff
