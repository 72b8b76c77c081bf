// Races the candidates of one workload, then finds out why each is as fast and as right as it is.
#pragma once

#include "engine/catalog.hpp"
#include "engine/settings.hpp"
#include "record/record.hpp"

namespace bakeoff {

/// As run(). fp32 joins any lower precision, as what it is explained against.
Record explain(Context& context, const Catalog& catalog, RunSettings settings);

}  // namespace bakeoff
