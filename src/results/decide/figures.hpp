// These functions put a row's main figures into words.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

std::string format_rate(double per_s);  ///< Returns "12.3" or "4,560".

/// A timed row's figure by the goal: "12.0 ms a call", "830 samples a second".
std::string goal_figure(const Scenario& scenario, const Row& row);

/// Returns what shipping a verified row does to the answers, as a clause.
std::string answers_of(const Row& row);

/// Returns "1.52×". For a vague ratio it is "at least 6.60×" or "?".
std::string format_ratio(const Ratio& ratio);
/// Returns "1.52× as fast as RIVAL (1.40–1.65)", or for a vague ratio only what its interval shows.
std::string as_fast_as(const Ratio& ratio, const std::string& rival);

/// Sets a frame's time beside its length, after a space. It is empty unless the calls are frames of sound.
std::string frame_sentence(const Scenario& scenario, const Row& row);

}  // namespace bakeoff
