// These functions say which of a model's outputs are fed back to its inputs.
#pragma once

#include "inputs/workload/given.hpp"

namespace bakeoff {

/// Matches --state with the model, and has the flags start each state from zeros unless they give it a value.
/// Throws InputError.
std::vector<StateLink> link_states(const ModelDescription& model, InputFlags& flags);

/// Returns the flags that would feed state back, ready to type, if names and shapes suggest any.
std::string suggested_state_flags(const ModelDescription& model);

}  // namespace bakeoff
