// This search chooses the fewest layers to keep in float, by asking for trials. It runs nothing itself.
#pragma once

#include <functional>

#include "results/record/explanation.hpp"

namespace bakeoff {

using Layers = std::vector<std::string>;

struct Trials {
  /// The error at the outputs with each of these sets of layers kept; nothing where it was not measured.
  std::function<std::vector<std::optional<double>>(const std::vector<Layers>&)> errors;
  std::function<bool(const Layers&)> passes;
  std::function<bool()> is_out_of_time = [] { return false; };
};

/// Lowers each layer alone to rank them, bisects for how many of the worst must be kept, then tries to do
/// without each of those. Past 24 layers, neighbours are ranked together. At least one layer stays lowered.
/// When time runs out, it returns the ranking so far and the fewest layers that have passed.
WayOut fewest_layers(const Layers& layers, const Trials& trials);

}  // namespace bakeoff
