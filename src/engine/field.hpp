// Which backends race a source, and by which routes.
#pragma once

#include "engine/fault.hpp"
#include "engine/source.hpp"

namespace bakeoff {

/// The routes whose steps can run here. Throws Fault if the backend cannot take the source.
std::vector<Route> usable_routes(const Catalog& catalog, const Backend& backend, const Source& source,
                                 const std::string& precision);

/// What the routes that are not usable would need. Empty if all are.
std::string lacking_for(const Catalog& catalog, const Backend& backend, const Source& source,
                        const std::string& precision);

/// `named`, with "all" spelt out; or the quick, installed backends if nothing is named. Adds to `notes` who
/// was left out, and why.
std::vector<BackendChoice> field_for(const Catalog& catalog, const Source& source,
                                     const std::vector<BackendChoice>& named,
                                     std::vector<std::string>& notes);

/// Throws InputError if the choice sets something for a conversion step that no source goes through.
void require_effect(const Catalog& catalog, const BackendChoice& choice, const std::vector<Source>& sources,
                    const std::vector<std::string>& precisions);

}  // namespace bakeoff
