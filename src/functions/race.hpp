// `bakeoff race`: a file of functions as the source of a run.
#pragma once

#include "engine/job.hpp"

namespace bakeoff {

/// `settings` has the file as its one source. `sizes` replace the file's own, if there are any. Throws
/// InputError for a file that cannot be used.
Record race_functions(Context& context, const Catalog& catalog, RunSettings settings,
                      const std::vector<std::int64_t>& sizes);

}  // namespace bakeoff
