// The whole job: open, plan, convert, check, race, conclude.
#pragma once

#include "engine/catalog.hpp"
#include "engine/settings.hpp"
#include "record/record.hpp"

namespace bakeoff {

/// Throws InputError for a wrong call, before converting anything. Once there are rows, an interruption gives
/// a record of the results so far; before that it is thrown.
Record run(Context& context, const Catalog& catalog, RunSettings settings);

}  // namespace bakeoff
