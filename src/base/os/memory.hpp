// These types and functions count the memory of a run.
#pragma once

#include <sys/types.h>
#include <cstdint>

namespace bakeoff {

struct MemoryLimit {
  std::uint64_t bytes = UINT64_MAX;
  bool is_given = false;  ///< The user has set it, so a process that takes the run past it is ended.
};

/// The driver holds up to three copies of a call's outputs, and a worker has the runtime's and the one it
/// sends.
inline constexpr std::uint64_t output_copies = 5;

struct ResidentBytes {
  std::uint64_t all = 0;
  std::uint64_t mapped = 0;  ///< This part is backed by files, so processes can share it.
};

/// Returns the resident memory of one process, which is 0 once it has ended.
ResidentBytes resident_bytes(pid_t process);

/// Returns that of a process and all its descendants.
std::uint64_t family_resident_bytes(pid_t process);

}  // namespace bakeoff
