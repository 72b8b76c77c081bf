// This file finds the file that labels each sample, in a folder with one for each.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bakeoff {

/// A label's file is named as its sample is, or has a suffix as in "cat_mask.png". Folders named images,
/// labels or masks do not count. A sample without one gets an empty path. An empty `extension` stands for
/// any. Throws InputError where several would do.
std::vector<std::filesystem::path> label_files(const std::filesystem::path& folder,
                                               const std::string& extension,
                                               const std::vector<std::string>& samples);

}  // namespace bakeoff
