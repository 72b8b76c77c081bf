// Explain races the candidates of one workload, then finds out why each is as fast and as right as it is.
#pragma once

#include "pipeline/catalog/catalog.hpp"
#include "pipeline/open/settings.hpp"
#include "results/record/record.hpp"

namespace bakeoff {

/// fp32 joins any lower precision, as what that is explained against. Throws InputError for a wrong call.
Record explain(Engine& engine, RunSettings settings);

}  // namespace bakeoff
