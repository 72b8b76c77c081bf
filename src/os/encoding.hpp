// Text in other encodings.
#pragma once

#include <string>
#include <string_view>

namespace bakeoff {

/// `encoding` is a name that iconv knows. A character cut off at the end is dropped. Throws InputError.
std::string to_utf8(std::string_view text, const char* encoding);

}  // namespace bakeoff
