// This file finds the same candidate in separate runs.
#pragma once

#include <span>

#include "results/record/record.hpp"

namespace bakeoff {

/// A run is one record, or those of a suite.
struct NamedRun {
  std::string name;
  std::span<const Record> records;
  bool is_unfinished = false;  ///< It is a suite that has more runs to do.
};

/// The records of one machine must follow each other.
std::vector<NamedRun> runs_by_machine(std::span<const Record> records);

struct Entered {
  const Record* record = nullptr;
  const Row* row = nullptr;  ///< It is null if the run lacks the row.
};

/// One candidate on one workload of one model, in each run.
struct Pairing {
  std::string model, workload, candidate;
  std::vector<Entered> entries;
};

/// Models pair by their names, or else by what was run or by their content, and never by their places; but
/// runs of one record each always pair. The order is that of first appearance.
std::vector<Pairing> pair_runs(const std::vector<NamedRun>& runs);

}  // namespace bakeoff
