#include "inputs/workload/feed.hpp"

#include "base/core/text.hpp"
#include "inputs/formats/data_set.hpp"
#include "inputs/workload/frames.hpp"
#include "inputs/workload/recipe.hpp"
#include "inputs/workload/split.hpp"

namespace bakeoff {
namespace {

/// Without data, a stream has this many frames.
constexpr std::size_t generated_frames = 64;

Tensor filled(const Tensor& value, const Shape& shape) {
  Tensor tensor{value.dtype, shape, {}};
  for (std::size_t left = element_count(shape); left > 0; --left) tensor.append(value);
  return tensor;
}

}  // namespace

std::size_t Feed::size() const {
  if (!given_.expected.empty()) return given_.expected.size();
  const auto rows = static_cast<std::size_t>(batch());
  std::size_t calls = 1;
  for (const GivenInput& input : given_.inputs) {
    const std::size_t samples =
        input.samples ? std::min(input.samples->row_count(), given_.stream ? max_stream_frames : max_samples)
                      : 0;
    const std::size_t generated = given_.stream ? generated_frames : generated_calls;
    calls = std::max(
        {calls, input.calls.size(), (samples + rows - 1) / rows, input.has_values() ? 0 : generated});
  }
  // One frame alone would never use a state that the model made.
  return calls == 1 && !given_.states().empty() ? generated_frames : calls;
}

std::size_t Feed::samples() const {
  const std::size_t in_calls = size() * static_cast<std::size_t>(batch());
  return sample_count(given_) > 0 && !given_.stream ? std::min(sample_count(given_), in_calls) : in_calls;
}

bool Feed::continues_stream(std::size_t call) const {
  const bool is_past_data = !given_.positions.empty() && call >= given_.positions.size();
  return given_.stream && call > 0 && !is_past_data &&
         !given_.stream->starts.contains(given_.position_of(call));
}

const Array* Feed::samples_of(std::size_t input) const {
  if (names_photos_ && given_.photos.value().input == input) return &given_.photos->files;
  return given_.inputs[input].samples ? &*given_.inputs[input].samples : nullptr;
}

Tensor Feed::input(std::size_t input, std::size_t call) const {
  const GivenInput& given = given_.inputs[input];
  const Shape& shape = workload_.inputs[input].shape;
  if (!given.calls.empty()) return given.calls[call % given.calls.size()];
  if (!given.samples) return given.fill ? filled(*given.fill, shape) : generate(input, call);
  const std::size_t axis = workload_.inputs[input].batch_axis;
  const auto rows = static_cast<std::size_t>(shape[axis]);
  return with_axis_moved(samples_of(input)->rows(call * rows, rows), 0, axis);
}

Tensors Feed::call(std::size_t index) const {
  Tensors tensors;
  for (std::size_t each = 0; each < given_.inputs.size(); ++each) tensors.push_back(input(each, index));
  return tensors;
}

Tensors Feed::calls(std::size_t first, std::size_t count) const {
  Tensors tensors;
  for (std::size_t each = 0; each < given_.inputs.size(); ++each) {
    if (const Array* samples = samples_of(each);
        samples != nullptr && workload_.inputs[each].batch_axis == 0) {
      const auto rows = static_cast<std::size_t>(workload_.inputs[each].shape.front());
      tensors.push_back(samples->rows(first * rows, count * rows));
      continue;
    }
    Tensor& joined = tensors.emplace_back(input(each, first));
    for (std::size_t call = 1; call < count; ++call) joined.append(input(each, first + call));
    if (joined.shape.empty()) joined.shape = {1};
    joined.shape.front() *= static_cast<std::int64_t>(count);
  }
  return tensors;
}

void Feed::each_piece(std::size_t input, const std::function<void(Tensor)>& take) const {
  const GivenInput& given = given_.inputs[input];
  const WorkloadInput& wanted = workload_.inputs[input];
  if (given.samples && wanted.batch_axis > 0) {
    const auto rows = static_cast<std::size_t>(wanted.shape[wanted.batch_axis]);
    for (std::size_t call = 0; call * rows < given.samples->row_count(); ++call)
      take(this->input(input, call));
    return;
  }
  for (std::size_t row = 0; given.samples && row < given.samples->row_count();) {
    Tensor piece = given.samples->some_rows(row);
    row += static_cast<std::size_t>(piece.shape.front());
    take(std::move(piece));
  }
  const std::size_t calls = given.fill ? 1 : given.has_values() ? given.calls.size() : generated_calls;
  for (std::size_t call = 0; call < calls; ++call) take(this->input(input, call));
}

Tensor Feed::generate(std::size_t input, std::size_t call) const {
  const TensorSpec& spec = specs_[input];
  const WorkloadInput& wanted = workload_.inputs[input];
  if (call == 0 && spec.example && spec.example->size() > 0) {
    if (spec.example->shape == wanted.shape) return *spec.example;
    const std::size_t axis = wanted.batch_axis;
    Shape regrown = spec.example->shape;
    if (axis < std::min(regrown.size(), wanted.shape.size())) regrown[axis] = wanted.shape[axis];
    if (regrown == wanted.shape) {
      const Array samples = Array::of(with_axis_moved(*spec.example, axis, 0));
      return with_axis_moved(samples.rows(0, static_cast<std::size_t>(regrown[axis])), 0, axis);
    }
  }
  return Recipe(spec, wanted.dtype)
      .make(wanted.shape, call, seed_ ^ (std::uint64_t{call + 1} << 32) ^ (std::uint64_t{input + 1} << 48));
}

std::string Feed::origin() const {
  std::vector<std::string> parts;
  for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
    if (contains(given_.states(), input, &StateLink::input)) continue;
    if (given_.inputs[input].has_values()) {
      add_once(parts, has_photos() ? "your photos" : "your data");
      continue;
    }
    if (specs_[input].example) add_once(parts, "the example inputs");
    add_once(parts, "generated inputs");
  }
  return parts.empty() ? "no inputs" : list_in_words(parts);
}

}  // namespace bakeoff
