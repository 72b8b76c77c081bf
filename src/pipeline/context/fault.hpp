// A fault says why a candidate has no result. Faults are thrown, caught for each candidate, and become rows.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

struct Fault {
  Status status = Status::failed;
  std::string stage;
  std::string reason;
  std::string log;

  void mark(Row& row) const {
    row.status = status;
    row.stage = stage;
    row.reason = reason;
    row.log = log;
  }
};

/// Returns whether a runtime that gave no answers might do better with another artifact.
inline bool may_be_the_files_fault(Status status) {
  return status == Status::failed || status == Status::unsupported || status == Status::crashed;
}

/// Runtimes' messages can run to pages. The log has all of it.
inline constexpr std::size_t max_reason_bytes = 600;

}  // namespace bakeoff
