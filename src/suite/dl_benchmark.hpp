// Reads the test configurations of dl-benchmark (github.com/itlab-vision/dl-benchmark).
#pragma once

#include "suite/errand.hpp"

namespace bakeoff {

/// An errand for each test, without its `settings`. Its notes name every tag that has a value and no effect.
/// Relative paths start at `folder` if they exist there. Throws InputError with the cause alone.
std::vector<Errand> parse_dl_benchmark(std::string_view xml, const fs::path& folder,
                                       const std::vector<Manifest>& manifests);

}  // namespace bakeoff
