// Expands batch sizes and dimensions into workloads, each with a concrete shape for every input.
#pragma once

#include <map>

#include "data/given.hpp"

namespace bakeoff {

struct WorkloadInput {
  DType dtype = DType::float32;
  Shape shape;
  bool batched = false;  ///< Axis 0 follows the batch size.
};

struct Workload {
  std::int64_t batch = 1;
  std::map<std::string, std::int64_t> dimensions;  ///< Those set by --dim.
  std::vector<WorkloadInput> inputs;
  std::string unsupported;  ///< Why the model cannot take this workload, if it cannot.
  bool batch_assumed = false;
  double summation_error = 0;  ///< What summing all of its inputs in another order may cost.

  std::uint64_t input_bytes() const;
};

/// The product of the batch sizes and the dimensions' sizes, batch outermost. Throws InputError for a
/// dimension that is left open and for sizes that contradict the model or each other.
std::vector<Workload> plan_workloads(const ModelDescription& model, const Given& given);

/// Why `shape` cannot be given to `spec`, or empty.
std::string shape_conflict(const TensorSpec& spec, const Shape& shape, bool from_example);

}  // namespace bakeoff
