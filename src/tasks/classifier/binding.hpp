// These functions list the ways in which labels may number a classifier's classes.
#pragma once

#include <map>

#include "base/core/labels.hpp"

namespace bakeoff {

/// Fills in `scores` and `is_text` from one call's values, and returns whether each sample has a class.
bool describe_answers(ScoredOutput& output, const Tensor& values, std::int64_t batch);

/// Each common numbering of the labels that fits one of the outputs, the likeliest first. Throws InputError
/// if none does.
std::vector<Binding> bindings_for(const Labels& labels, std::vector<ScoredOutput> outputs);

/// Returns why the labels cannot be taken for the output's classes as they are.
std::string misfit(const Labels& labels, const ScoredOutput& output);

Labels bound(Labels labels, const Binding& binding);

}  // namespace bakeoff
