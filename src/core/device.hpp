// What is known of an accelerator, and where a call's tensors can be.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

/// Numbered as in the adapter interface. Rows are ranked by `pageable`.
enum class TensorPlace { pageable, pinned, resident };
inline constexpr std::array placement_names{"pageable", "pinned", "resident"};

/// One reading of a GPU. An empty optional means "unknown".
struct Gpu {
  std::string uuid, name, driver;
  std::optional<std::uint32_t> clock_mhz, max_clock_mhz, temperature_c;
  std::optional<std::uint64_t> memory_bytes, free_bytes;
  std::optional<std::uint32_t> processes;  ///< Those that compute on it.
  std::vector<std::string> throttles;      ///< What holds its clock down, besides being idle.
};

}  // namespace bakeoff
