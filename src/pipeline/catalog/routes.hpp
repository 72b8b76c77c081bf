// These functions find the routes from a source format to a backend.
#pragma once

#include <span>

#include "pipeline/catalog/manifest.hpp"

namespace bakeoff {

/// Returns the routes of `own` from `format` if it has any. Otherwise it returns those from the nearest
/// format that the bridges of `manifests` lead to, each behind the steps that get there. There may be none.
std::vector<Route> routes_between(const std::string& format, const Routes& own,
                                  std::span<const Manifest> manifests);

/// Returns each of `firsts` followed by each of `seconds`.
std::vector<Route> chained(const std::vector<Route>& firsts, const std::vector<Route>& seconds);

/// A user may name the step "backend.step" with or without its backend.
inline bool is_step_named(const std::string& step, const std::string& name) {
  return step == name || step.ends_with("." + name);
}

/// Returns "first → second".
std::string format_route(const Route& route);

}  // namespace bakeoff
