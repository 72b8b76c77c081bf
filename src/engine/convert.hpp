// Takes sources along their routes to artifacts, running each distinct step once.
#pragma once

#include <variant>

#include "engine/step.hpp"

namespace bakeoff {

using Converted = std::variant<Artifact, Fault>;

/// The results of steps, on their way from the machine that converts to one that races.
struct Relay {
  struct Result {
    std::string name;
    Converted result;
  };
  std::map<std::string, Result> steps;  ///< By a hash of the source and the requests that led there.
  bool is_received = false;             ///< Otherwise they are being collected.
  bool has_held_out = false;            ///< Whether the sender held calibration samples out.
};

struct Order {
  Artifact source;            ///< Empty for a step that needs none, such as building an adapter.
  std::vector<Route> routes;  ///< The next is tried when a step of one fails.
  StepNeeds needs;
  Clients clients;
  /// The last step's result stays out of the cache, in a scratch folder that the caller may remove.
  bool is_disposable = false;
  Relay* relay = nullptr;
};

/// Steps run side by side, as far as CPUs and memory allow. A step gets `step_limit_s`, and all of them
/// together `total_limit_s`. Returns one result for each order.
std::vector<Converted> convert(Context& context, const Catalog& catalog, const std::vector<Order>& orders,
                               double step_limit_s, double total_limit_s);

}  // namespace bakeoff
