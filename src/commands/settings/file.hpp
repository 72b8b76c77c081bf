// Settings may stand in a TOML file, keyed by the flags' names. Relative paths start at its folder.
#pragma once

#include "commands/settings/settings.hpp"

namespace bakeoff {

/// Both throw InputError, also for a key that is no setting.
TypedSettings read_settings_file(const std::filesystem::path& path, Commands command);

/// Returns each [[model]] of a suite, on top of the keys before them, with a "source" and maybe a "name".
std::vector<TypedSettings> read_suite_file(const std::filesystem::path& path);

}  // namespace bakeoff
