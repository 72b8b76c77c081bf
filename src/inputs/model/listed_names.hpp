// This file reads the class names that exporters write into a model's metadata.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

/// The text is a list, or a dict keyed by the classes' numbers, in JSON or as Python prints it; or bare names
/// between commas. Anything else gives no names.
std::vector<std::string> listed_names(std::string_view text);

}  // namespace bakeoff
