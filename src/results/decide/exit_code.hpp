// A run's exit status tells a script how it went.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

inline constexpr int exit_ok = 0;
inline constexpr int exit_fault = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_inconclusive = 3;

/// `named` are the backends that were asked for by name, each with its options as in `with_options`.
int exit_code(const Record& record, const std::vector<std::string>& devices,
              const std::vector<std::string>& named);

}  // namespace bakeoff
