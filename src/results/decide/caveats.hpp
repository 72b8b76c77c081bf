// Caveats say what to know before acting on a choice.
#pragma once

#include "results/decide/choice.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {

std::vector<Caveat> caveats_of(const Record& record, const Names& names, const Choice& choice);

/// The decision on all workloads gets each kind of caveat that any of theirs has, and says where.
std::vector<Caveat> caveats_of_all(const Names& names, const std::vector<Decision>& decisions);

}  // namespace bakeoff
