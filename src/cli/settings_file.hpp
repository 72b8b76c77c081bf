// A run's settings in a TOML file whose keys are the flags' names.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace bakeoff {

/// For each key, its values as they would be typed after the flag. A relative path is taken from the file's
/// own folder. Throws InputError, for a key that is not among `keys` too.
std::map<std::string, std::vector<std::string>> read_settings_file(const std::filesystem::path& path,
                                                                   const std::vector<std::string>& keys);

/// The same for each [[model]] of a suite, on top of the keys that stand before them. Each has a "source".
std::vector<std::map<std::string, std::vector<std::string>>> read_suite_file(
    const std::filesystem::path& path, const std::vector<std::string>& keys);

}  // namespace bakeoff
