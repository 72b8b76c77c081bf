// What a run's exit status tells a script.
#pragma once

#include "engine/settings.hpp"
#include "record/record.hpp"

namespace bakeoff {

inline constexpr int exit_ok = 0;
inline constexpr int exit_fault = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_inconclusive = 3;

int exit_code(const Record& record, const RunSettings& settings);

}  // namespace bakeoff
