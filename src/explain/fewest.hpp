// Chooses the fewest layers to keep in float, by asking for trials. It runs nothing itself.
#pragma once

#include <functional>

#include "record/explanation.hpp"

namespace bakeoff {

using Layers = std::vector<std::string>;

struct Trials {
  /// The error at the outputs with each of these sets of layers kept.
  std::function<std::vector<double>(const std::vector<Layers>&)> errors;
  std::function<bool(const Layers&)> passes;
};

/// Lowers each layer alone to rank them, bisects for how many of the worst must be kept, then tries to do
/// without each of those. Past 24 layers, neighbours are ranked together. At least one layer stays lowered.
WayOut fewest_layers(const Layers& layers, const Trials& trials);

}  // namespace bakeoff
