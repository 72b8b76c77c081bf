// This search chooses the cheapest layers to keep in float, by asking for trials. It runs nothing itself.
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
  bool adds_in_squares = false;  ///< The errors of separate layers do, unless they are squares already.
};

/// Lowers each layer alone, ranks them by error for work, bisects for how many of the first must be kept, and
/// then tries to do without each of those that costs much. Past 24 layers, neighbours are ranked together. At
/// least one layer stays lowered. When time runs out, it returns the ranking so far and the fewest layers
/// that have passed. `work` has a number for each layer, or is empty.
WayOut fewest_layers(const Layers& layers, const std::vector<double>& work, const Trials& trials);

}  // namespace bakeoff
