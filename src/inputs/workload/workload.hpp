// Batch sizes and dimensions expand into workloads, each with a concrete shape for every input.
#pragma once

#include <map>

#include "inputs/workload/given.hpp"

namespace bakeoff {

/// The batch axis goes by this name among an input's `axes`, whatever the model calls it.
inline constexpr std::string_view batch_name = "batch";

struct WorkloadInput {
  DType dtype = DType::float32;
  Shape shape;
  bool batched = false;  ///< Its `batch_axis` follows the batch size.
  std::size_t batch_axis = 0;
  /// Each axis that may take other sizes has a name here, and the others an empty one. Namesakes have one
  /// size.
  std::vector<std::string> axes;
};

struct Workload {
  std::int64_t batch = 1;
  std::map<std::string, std::int64_t> dimensions;  ///< --dim has set these.
  std::vector<WorkloadInput> inputs;
  std::string unsupported;  ///< Why the model cannot take this workload, if it cannot.
  bool batch_assumed = false;
  std::optional<double> rate;  ///< This is its rate of calls, where several are swept.
  bool is_of_text = false;     ///< A bundle's application sends texts, so most calls have another length.
  bool needs_open =
      false;  ///< It sends other sizes besides other batches, which only an open model can take.

  std::uint64_t input_bytes() const;
};

/// The product of the batch sizes and the dimensions' sizes, batch outermost. Throws InputError for a
/// dimension that is left open and for sizes that contradict the model or each other.
std::vector<Workload> plan_workloads(const ModelDescription& model, const Given& given);

/// Returns why `shape` cannot be given to `spec`, or empty.
std::string shape_conflict(const TensorSpec& spec, const Shape& shape, bool from_example);

}  // namespace bakeoff
