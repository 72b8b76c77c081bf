// These types describe an accelerator, and the places where a call's tensors can be.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

/// The numbers are those of the adapter interface. Rows are ranked by `pageable`.
enum class TensorPlace { pageable, pinned, resident };
inline constexpr std::array placement_names{"pageable", "pinned", "resident"};

/// One reading of a GPU. An empty optional means "unknown".
struct Gpu {
  std::string uuid, name, driver;
  std::optional<std::uint32_t> clock_mhz, max_clock_mhz, temperature_c;
  std::optional<std::uint64_t> memory_bytes, free_bytes;
  std::optional<std::uint32_t> processes;  ///< The number of processes that compute on it.
  std::vector<std::string> throttles;      ///< What holds its clock down, besides being idle.
  std::optional<bool> is_exclusive;        ///< Its compute mode admits one process at a time.
};

}  // namespace bakeoff
