// Gets every planned candidate its artifact and its adapter, before anything is timed.
#pragma once

#include "engine/plan.hpp"

namespace bakeoff {

/// Fills in each candidate and its row's set-up figures, or gives it a fault.
void prepare(Context& context, const Catalog& catalog, Plan& plan, double step_limit_s, double total_limit_s);

}  // namespace bakeoff
