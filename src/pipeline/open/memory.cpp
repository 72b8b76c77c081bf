#include "pipeline/open/memory.hpp"

#include "base/core/error.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

std::uint64_t declared_output_bytes(const ModelDescription& model, const Workload& workload) {
  std::map<std::string, std::int64_t> sizes;
  for (std::size_t input = 0; input < model.inputs.size(); ++input) {
    const Shape& shape = workload.inputs[input].shape;
    const auto dimensions = model.inputs[input].dimensions.value_or(std::vector<Dimension>{});
    for (std::size_t axis = 0; axis < std::min(shape.size(), dimensions.size()); ++axis)
      sizes[dimensions[axis].name] = shape[axis];
  }
  sizes.erase("");
  double bytes = 0;
  for (const TensorSpec& output : model.outputs) {
    if (!output.dtype || !output.dimensions) continue;
    auto own = static_cast<double>(size_of(*output.dtype));
    for (const Dimension& dimension : *output.dimensions)
      own *= static_cast<double>(
          dimension.size.value_or(sizes.contains(dimension.name) ? sizes[dimension.name] : 1));
    bytes += own;
  }
  return static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 0x1p60));
}

void require_memory(const ModelDescription& model, const Workload& workload, std::uint64_t input_copies,
                    const MemoryLimit& limit) {
  const std::uint64_t inputs = workload.input_bytes(), outputs = declared_output_bytes(model, workload);
  const std::uint64_t needed = input_copies * inputs + output_copies * outputs;
  if (needed <= limit.bytes) return;
  throw InputError(
      "at batch {} one call's inputs take {} and its outputs {}; the copies that check them need {}, and {}",
      workload.batch, format_bytes(inputs), format_bytes(outputs), format_bytes(needed),
      limit.is_given ? "--max-memory is " + format_bytes(limit.bytes)
                     : format_bytes(limit.bytes) + " is free");
}

}  // namespace bakeoff
