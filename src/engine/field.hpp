// Which backends race a source, and by which routes.
#pragma once

#include "engine/fault.hpp"
#include "engine/source.hpp"

namespace bakeoff {

/// The routes whose steps can run here, and that pass through `step` unless it is empty. Throws Fault if the
/// backend cannot take the source.
std::vector<Route> usable_routes(const Catalog& catalog, const Backend& backend, const Source& source,
                                 const std::string& precision, const std::string& step = "");

/// Those that pass through this step, among them any that are taken only on request.
std::vector<Route> routes_through(const Catalog& catalog, const Backend& backend, const Source& source,
                                  const std::string& precision, const std::string& step);

/// What the routes that are not usable would need. Empty if all are.
std::string lacking_for(const Catalog& catalog, const Backend& backend, const Source& source,
                        const std::string& precision);

/// `named`, with "all" spelt out; or the quick, installed backends if nothing is named. Both take only those
/// that have one of the `devices`, which is the CPU if there is none. Adds to `notes` who was left out, and
/// why.
std::vector<BackendChoice> field_for(const Catalog& catalog, const Source& source,
                                     const std::vector<BackendChoice>& named,
                                     const std::vector<std::string>& devices,
                                     std::vector<std::string>& notes);

/// Whether a step on one of the backend's routes is given this option.
bool is_read(const Catalog& catalog, const Backend& backend, const Source& source,
             const std::string& precision, const std::string& option);

/// Throws InputError if the choice sets something for a conversion step that no source goes through.
void require_effect(const Catalog& catalog, const BackendChoice& choice, const std::vector<Source>& sources,
                    const std::vector<std::string>& precisions);

}  // namespace bakeoff
