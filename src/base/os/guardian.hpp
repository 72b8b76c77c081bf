// The guardian is a process that cleans up after the driver if the driver is killed.
#pragma once

#include <sys/types.h>

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

/// PR_SET_PDEATHSIG does not reach grandchildren, and a stopped process never notices that its parent is
/// gone. The guardian sits in a session of its own, waits for the driver's end of a socket to close, then
/// kills the process groups that it was told about and removes the scratch folder.
class Guardian {
 public:
  explicit Guardian(const fs::path& scratch);
  ~Guardian();

  /// Both are async-signal-safe, so that a child can announce itself between fork and exec.
  void watch(pid_t group) const { tell(group); }
  void forget(pid_t group) const { tell(-group); }

 private:
  void tell(pid_t message) const;

  Descriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace bakeoff
