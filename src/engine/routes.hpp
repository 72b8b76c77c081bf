// The ways from a source format to a backend.
#pragma once

#include <span>

#include "engine/manifest.hpp"

namespace bakeoff {

/// Those of `own` from `format` if it has any. Otherwise those from the nearest format that the
/// bridges of `manifests` lead to, each behind the steps that get there. Empty if there is no way.
std::vector<Route> routes_between(const std::string& format, const Routes& own,
                                  std::span<const Manifest> manifests);

/// "first → second".
std::string format_route(const Route& route);

}  // namespace bakeoff
