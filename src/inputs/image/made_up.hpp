// A made-up photo stands in for the user's where theirs must not be stored.
#pragma once

#include <string>

#include "inputs/image/bitmap.hpp"

namespace bakeoff {

/// Returns a JPEG file of coloured patches and grain, which costs about as much to decode as a real one.
std::string made_up_photo(Size size, std::uint64_t seed);

}  // namespace bakeoff
