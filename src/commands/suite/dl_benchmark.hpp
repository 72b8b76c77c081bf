// This file reads the test configurations of dl-benchmark (github.com/itlab-vision/dl-benchmark).
#pragma once

#include "commands/suite/suite_run.hpp"

namespace bakeoff {

/// A run for each test, without its `settings`. Its notes name every tag that has a value and no effect.
/// Relative paths start at `folder` if they exist there. Throws InputError with the cause alone.
std::vector<SuiteRun> parse_dl_benchmark(std::string_view xml, const fs::path& folder,
                                         const std::vector<Manifest>& manifests);

}  // namespace bakeoff
