// These functions choose which backends race a source, and by which routes.
#pragma once

#include "pipeline/context/fault.hpp"
#include "pipeline/open/source.hpp"

namespace bakeoff {

/// The routes whose steps can run here, and that pass through the step of the option "route". Throws Fault if
/// the backend cannot take the source.
std::vector<Route> usable_routes(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                                 const std::string& precision);

/// Returns the routes that pass through this step, among them any that are taken only on request.
std::vector<Route> routes_through(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                                  const std::string& precision, const std::string& step);

/// Says what the routes that are not usable would need. It is empty if all are usable.
std::string lacking_for(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                        const std::string& precision);

struct BackendSelection {
  std::vector<BackendChoice> choices;
  /// A note on each backend that would have joined, with what it lacks.
  std::vector<std::string> unavailable;
  std::vector<std::string> slow;  ///< The backends that were passed over to keep the run quick.
};

/// Selects `named` with "all" spelt out, or else the quick, installed backends. Only those count that have
/// one of the `devices`, which is the CPU if there is none.
BackendSelection select_backends(const Catalog& catalog, const Source& source,
                                 const std::vector<BackendChoice>& named,
                                 const std::vector<std::string>& devices);

/// Returns whether a step on one of the backend's routes is given this option.
bool is_read(const Catalog& catalog, const BackendChoice& choice, const Source& source,
             const std::string& precision, const std::string& option);

/// Throws InputError if the choice sets something for a conversion step that no source goes through.
void require_effect(const Catalog& catalog, const BackendChoice& choice, const std::vector<Source>& sources,
                    const std::vector<std::string>& precisions);

}  // namespace bakeoff
