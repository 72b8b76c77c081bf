// Finds the same candidate in separate runs, and says how far their times can be told apart.
#pragma once

#include <span>

#include "record/record.hpp"

namespace bakeoff {

/// One record, or those of a suite.
struct NamedRun {
  std::string name;
  std::span<const Record> records;
};

/// The records of one machine must follow each other.
std::vector<NamedRun> runs_by_machine(std::span<const Record> records);

struct Entered {
  const Record* record = nullptr;
  const Row* row = nullptr;  ///< Null if the run lacks it.
};

/// One candidate on one workload of one model, in each run.
struct Pairing {
  std::string model, workload, candidate;
  std::vector<Entered> entries;
};

/// Models pair by their titles without folders; but runs of one record each always pair. The order is that of
/// first appearance.
std::vector<Pairing> pair_runs(const std::vector<NamedRun>& runs);

/// A timed row's cost by its scenario's goal, or the time of one of its stages.
Interval cost_of(const Entered& entry, const std::string& stage = "");

/// `run_noise` is how far chance moves the ratio of two runs that were not interleaved, 19 times in 20.
Ratio ratio_across(const Interval& cost, const Interval& baseline, double run_noise);

bool has_same_inputs(const Entered& first, const Entered& second);

}  // namespace bakeoff
