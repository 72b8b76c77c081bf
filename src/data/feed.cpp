#include "data/feed.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/random.hpp"
#include "core/text.hpp"
#include "data/data_set.hpp"

namespace bakeoff {
namespace {

/// One range a call. The first is legal for nearly any model; the others reach negative branches, and the
/// last has a negative mean, which exposes a branch that tracing froze.
constexpr std::array<std::pair<double, double>, 4> float_ranges{{{0, 1}, {-1, 1}, {0, 2}, {-2, 1}}};

/// Rows of `samples` from `first` on, starting over at the end.
Tensor take_rows(const Tensor& samples, std::size_t first, const Shape& shape) {
  Tensor batch = Tensor::zeros(samples.dtype, shape);
  const auto count = static_cast<std::size_t>(samples.shape.front());
  const std::size_t row_bytes = samples.data.size() / count;
  for (std::size_t row = 0; row < static_cast<std::size_t>(shape.front()); ++row) {
    std::copy_n(samples.data.data() + (first + row) % count * row_bytes, row_bytes,
                batch.data.data() + row * row_bytes);
  }
  return batch;
}

bool same_after_axis_0(const Shape& left, const Shape& right) {
  return !left.empty() && !right.empty() &&
         std::equal(left.begin() + 1, left.end(), right.begin() + 1, right.end());
}

/// Integers may index a table, so they stay among values that are known to be legal.
std::pair<double, double> integer_range(const TensorSpec& spec, DType dtype) {
  if (spec.example && spec.example->size() > 0) {
    std::pair range{HUGE_VAL, -HUGE_VAL};
    for (std::size_t i = 0; i < spec.example->size(); ++i) {
      range = {std::min(range.first, spec.example->at(i)), std::max(range.second, spec.example->at(i))};
    }
    return range;
  }
  if (dtype == DType::uint8) return {0, 255};
  if (dtype == DType::int8) return {-128, 127};
  return {0, 1};
}

}  // namespace

bool Feed::is_generated(std::size_t input) const {
  const GivenInput& given = given_.inputs[input];
  return !given.tensor && !given.samples && !given.fill;
}

std::size_t Feed::sample_count() const {
  const auto input =
      std::ranges::find_if(given_.inputs, [](const GivenInput& given) { return given.samples.has_value(); });
  return input == given_.inputs.end() ? 0 : static_cast<std::size_t>(input->samples->shape.front());
}

std::size_t Feed::size() const {
  const auto batch = static_cast<std::size_t>(std::max<std::int64_t>(1, workload_.batch));
  std::size_t calls = std::max<std::size_t>(1, (std::min(sample_count(), max_samples) + batch - 1) / batch);
  for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
    if (is_generated(input)) calls = std::max(calls, float_ranges.size());
  }
  return calls;
}

Tensors Feed::call(std::size_t index) const {
  Tensors tensors;
  for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
    const GivenInput& given = given_.inputs[input];
    const Shape& shape = workload_.inputs[input].shape;
    if (given.tensor) {
      tensors.push_back(*given.tensor);
    } else if (given.samples) {
      tensors.push_back(take_rows(*given.samples, index * static_cast<std::size_t>(shape.front()), shape));
    } else if (given.fill) {
      Tensor& tensor = tensors.emplace_back(Tensor::zeros(given.dtype, shape));
      for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set(i, *given.fill);
    } else {
      tensors.push_back(generate(input, index));
    }
  }
  return tensors;
}

Tensor Feed::generate(std::size_t input, std::size_t call) const {
  const TensorSpec& spec = model_.inputs[input];
  const WorkloadInput& wanted = workload_.inputs[input];
  if (call == 0 && spec.example && spec.example->size() > 0) {
    if (spec.example->shape == wanted.shape) return *spec.example;
    if (same_after_axis_0(spec.example->shape, wanted.shape))
      return take_rows(*spec.example, 0, wanted.shape);
  }
  Random random(seed_ ^ ((call + 1) << 32) ^ ((input + 1) << 48));
  Tensor tensor = Tensor::zeros(wanted.dtype, wanted.shape);
  const std::size_t count = tensor.size();
  if (is_float(wanted.dtype)) {
    const auto [low, high] = float_ranges[call % float_ranges.size()];
    for (std::size_t i = 0; i < count; ++i) tensor.set(i, low + (high - low) * random.uniform());
    return tensor;
  }
  const auto [low, high] = integer_range(spec, wanted.dtype);
  const std::size_t row = wanted.shape.empty() ? 1 : static_cast<std::size_t>(wanted.shape.back());
  for (std::size_t i = 0; i < count; ++i) {
    // Each row starts with the top value, so that a mask never hides a whole row.
    tensor.set(i, row > 1 && i % row == 0 ? high : std::floor(low + (high - low + 1) * random.uniform()));
  }
  return tensor;
}

std::string Feed::origin() const {
  std::vector<std::string> parts;
  for (std::size_t input = 0; input < given_.inputs.size(); ++input) {
    if (!is_generated(input)) {
      add_once(parts, "your data");
      continue;
    }
    if (model_.inputs[input].example) add_once(parts, "the example inputs");
    add_once(parts, "generated inputs");
  }
  return parts.empty() ? "no inputs" : list_in_words(parts);
}

}  // namespace bakeoff
