// `bakeoff race` evaluates a file of functions as a problem of its own kind.
#pragma once

#include "pipeline/evaluate/problem.hpp"

namespace bakeoff {

/// `settings` has the file as its one source. `sizes` replace the file's own, if there are any. Throws
/// InputError for a file that cannot be used.
Record race_functions(Engine& engine, RunSettings settings, const std::vector<std::int64_t>& sizes);

}  // namespace bakeoff
