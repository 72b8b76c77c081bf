// These functions read meaning from the names of a model's open dimensions.
#pragma once

#include "inputs/model/description.hpp"

namespace bakeoff {

using DimensionSizes = std::map<std::string, std::int64_t>;

bool names_batch(const Dimension& dimension);

/// Sets each input's `batch_axis`. It is the one that is named for the batch; else axis 1 behind an axis that
/// is named for time; else axis 0.
void find_batch_axes(std::vector<TensorSpec>& inputs);

/// Returns the size that a name such as "past + 1" or "2*width" works out to, if it is arithmetic on numbers
/// and on names that `sizes` has.
std::optional<std::int64_t> worked_out(const std::string& name, const DimensionSizes& sizes);

}  // namespace bakeoff
