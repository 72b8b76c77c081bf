// A model may declare a dimension open and still take one size. These functions find out which sizes the
// source answers at, and hold a candidate to those answers.
#pragma once

#include "inputs/shipped/task_file.hpp"
#include "pipeline/launch/worker.hpp"

namespace bakeoff {

class ModelTrial;

struct SizedCall {
  Tensors inputs, outputs;
};

struct OtherSizes {
  std::vector<std::string> open;  ///< The source answers at other sizes of these axes.
  bool splits_batch = false;  ///< Each sample has a row of its own in every output, whatever its neighbours.
  bool ignores_padding = false;  ///< Tokens that the mask leaves out change no answer.
  std::vector<SizedCall> calls;  ///< The first is at the workload's own size. The outputs are the source's.
};

/// Tries each open axis of the trial's workload but the `closed` ones. `task` tells which inputs take text.
OtherSizes try_other_sizes(ModelTrial& trial, const std::vector<std::string>& closed, const TaskFile& task);

/// Loads a built candidate with its shapes open, and returns how it fails at another size, or nothing.
std::string failure_at_other_sizes(Engine& engine, Candidate candidate, const OtherSizes& sizes,
                                   double timeout_s);

}  // namespace bakeoff
