// This is the one place where bytes in an encoding become UTF-8 text.
#pragma once

#include <string>
#include <string_view>

namespace bakeoff {

/// `encoding` is a name that iconv knows. A character cut off at the end is dropped. Throws InputError.
std::string to_utf8(std::string_view text, const char* encoding);

/// A text file's bytes as UTF-8, without a byte order mark. One of those tells UTF-16. Throws InputError.
std::string decode_text(std::string_view bytes);

}  // namespace bakeoff
