#include "pipeline/catalog/routes.hpp"

#include <deque>
#include <set>

#include "base/core/text.hpp"

namespace bakeoff {

std::vector<Route> chained(const std::vector<Route>& firsts, const std::vector<Route>& seconds) {
  std::vector<Route> routes;
  for (const Route& first : firsts) {
    for (const Route& second : seconds) {
      append(routes.emplace_back(first), second);
    }
  }
  return routes;
}

std::vector<Route> routes_between(const std::string& format, const Routes& own,
                                  std::span<const Manifest> manifests) {
  std::set<std::string> seen{format};
  std::deque<Bridge> reached{{format, format, {Route{}}}};
  for (; !reached.empty(); reached.pop_front()) {
    const Bridge& here = reached.front();
    if (own.contains(here.to)) return chained(here.routes, own.at(here.to));
    for (const Manifest& manifest : manifests) {
      for (const Bridge& bridge : manifest.bridges) {
        if (bridge.from == here.to && seen.insert(bridge.to).second)
          reached.push_back({format, bridge.to, chained(here.routes, bridge.routes)});
      }
    }
  }
  return {};
}

std::string format_route(const Route& route) { return join(route, " → "); }

}  // namespace bakeoff
