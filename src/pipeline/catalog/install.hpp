// Installing sets up the virtual environments that a backend's manifest declares, with uv.
#pragma once

#include "pipeline/catalog/catalog.hpp"

namespace bakeoff {

/// Throws InputError if the backend declares no environment.
void require_installable(const Manifest& manifest);

/// Replaces those that exist, each only once its successor is whole. Returns a sentence for each. Throws
/// Error.
std::vector<std::string> install(Context& context, const Catalog& catalog, const Manifest& manifest);

}  // namespace bakeoff
