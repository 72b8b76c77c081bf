// A gate for CI holds a run to these limits, besides its answers.
#pragma once

#include <cstdint>
#include <optional>

namespace bakeoff {

struct GateLimits {
  std::optional<double> slowdown, memory_growth;  ///< Both are shares of a baseline's figure.
  std::optional<double> latency_s;                ///< It limits the figure that ranks, or p99 for throughput.
  std::optional<std::uint64_t> peak_bytes;

  bool needs_baseline() const { return slowdown || memory_growth; }
  bool any() const { return needs_baseline() || latency_s || peak_bytes; }
};

}  // namespace bakeoff
