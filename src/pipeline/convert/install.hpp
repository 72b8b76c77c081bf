// Installing sets up the virtual environments that a backend's manifest declares, with uv.
#pragma once

#include "pipeline/catalog/catalog.hpp"

namespace bakeoff {

/// `name` is a backend's, or that of one of its steps. Throws InputError if it has no environment.
void require_installable(const Catalog& catalog, const std::string& name);

/// Replaces those that exist, each only once its successor is whole. Returns a sentence for each. Throws
/// Error.
std::vector<std::string> install(Engine& engine, const std::string& wanted);

}  // namespace bakeoff
