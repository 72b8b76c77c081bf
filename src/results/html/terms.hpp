// This file says what each heading of a table means.
#pragma once

#include <string>

namespace bakeoff {

/// Returns a sentence, or nothing for a heading that is the user's own name for something.
std::string meaning_of(const std::string& heading);

}  // namespace bakeoff
