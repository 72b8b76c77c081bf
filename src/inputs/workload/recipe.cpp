#include "inputs/workload/recipe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/random.hpp"
#include "base/core/text.hpp"
#include "inputs/formats/array.hpp"

namespace bakeoff {
namespace {

/// One range a call. The first is legal for nearly any model; the others reach negative branches, and the
/// last has a negative mean, which exposes a branch that tracing froze.
constexpr std::array<std::pair<double, double>, generated_calls> real_ranges{
    {{0, 1}, {-1, 1}, {0, 2}, {-2, 1}}};

std::pair<double, double> range_of(const Tensor& tensor) {
  std::pair range{HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < tensor.size(); ++i)
    range = {std::min(range.first, tensor.at(i)), std::max(range.second, tensor.at(i))};
  return range;
}

std::string some_of(const Tensor& values) {
  constexpr std::size_t shown = 4;
  auto words = values.dtype == DType::string ? values.strings() : std::vector<std::string>(values.size());
  words.resize(std::min(words.size(), shown));
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] =
        values.dtype == DType::string ? '"' + one_line(words[i], 30) + '"' : fmt::format("{}", values.at(i));
  return join(words) + (values.size() > shown ? fmt::format(" and {} more", values.size() - shown) : "");
}

}  // namespace

bool is_sample_rate(const TensorSpec& spec) {
  const std::string name = lower_case(spec.name);
  return name == "sr" || name == "sample_rate" || name == "sampling_rate" || name == "samplerate";
}

Recipe::Recipe(const TensorSpec& spec, DType dtype) : spec_(spec), dtype_(dtype) {
  const Usage& usage = spec.usage;
  const bool has_example = spec.example && spec.example->size() > 0;
  const bool is_named_mask = lower_case(spec.name).find("mask") != std::string::npos;
  if (spec.container != Container::tensor) {
    refusal_ = "is a " + spec.kind;
  } else if (is_sample_rate(spec) && !has_example) {
    refusal_ = "is a sample rate";
  } else if (!usage.decides.empty()) {
    refusal_ = "decides " + usage.decides;
  } else if (dtype == DType::string || (usage.categories && !usage.table_rows && !is_named_mask)) {
    kind_ = Kind::categories;
    categories_ =
        usage.categories.value_or(Tensor::of_strings({5}, {"apple", "Bread", "two words", "café", "7"}));
    if (usage.categories) reason_ = ", which the model looks for";
  } else if (is_named_mask && (!has_example || range_of(*spec.example) == std::pair{1.0, 1.0})) {
    kind_ = Kind::mask;
  } else if (usage.table_rows && dtype != DType::boolean) {
    high_ = static_cast<double>(*usage.table_rows - 1);
    high_ = std::min(high_, Tensor::of(dtype, {}, std::span(&high_, 1)).at(0));
    reason_ = ", the rows of a table that it indexes";
  } else if (is_float(dtype)) {
    kind_ = Kind::reals;
  } else if (has_example) {
    std::tie(low_, high_) = range_of(*spec.example);
    reason_ = ", as in the example";
  } else if (size_of(dtype) == 1 && dtype != DType::boolean) {
    low_ = dtype == DType::int8 ? -128 : 0;
    high_ = low_ + 255;
  } else if (dtype != DType::boolean) {
    reason_ = ", since nothing tells what else is legal";
  }
}

std::string Recipe::suggestion() const {
  if (spec_.container != Container::tensor) return "FILE.pb";
  if (spec_.usage.categories && spec_.usage.categories->size() == 1) return some_of(*spec_.usage.categories);
  if (is_sample_rate(spec_)) return "16000";
  const std::int64_t count =
      spec_.dimensions && spec_.dimensions->size() == 1 ? spec_.dimensions->front().size.value_or(1) : 1;
  return join(
      std::vector<std::string>(static_cast<std::size_t>(std::clamp<std::int64_t>(count, 1, max_rank)), "N"),
      ",");
}

std::string Recipe::describe() const {
  if (!refusal_.empty()) return fmt::format("it {}; give --input {}={}", refusal_, spec_.name, suggestion());
  const std::string first = spec_.example ? "the example, then " : "";
  switch (kind_) {
    case Kind::reals: return first + "uniform in [0, 1), [-1, 1), [0, 2) and [-2, 1) by turns";
    case Kind::mask: return first + "a mask: rows of ones, half or more of each, then zeros";
    case Kind::categories: return first + "drawn from " + some_of(categories_) + reason_;
    case Kind::whole_numbers: break;
  }
  return first + (dtype_ == DType::boolean
                      ? "true or false, never a whole row false"
                      : fmt::format("whole numbers from {} to {}{}", low_, high_, reason_));
}

Tensor Recipe::make(const Shape& shape, std::size_t call, std::uint64_t seed) const {
  Random random(seed);
  Tensor tensor = Tensor::zeros(dtype_, shape);
  const std::size_t count = tensor.size();
  const std::size_t row = shape.empty() ? 1 : static_cast<std::size_t>(shape.back());
  if (kind_ == Kind::categories) {
    const Array choices = Array::of(categories_);
    tensor.data.clear();
    // Stepping with the call keeps calls apart where a tensor has one element.
    for (std::size_t i = 0; i < count; ++i)
      tensor.append(
          choices.read((count == 1 ? call : random.below(categories_.size())) % categories_.size(), 1));
    return tensor;
  }
  const auto [low, high] =
      kind_ == Kind::reals ? real_ranges[call % generated_calls] : std::pair{low_, high_};
  std::size_t ones = row;
  for (std::size_t i = 0; i < count; ++i) {
    if (kind_ == Kind::reals) {
      tensor.set(i, low + (high - low) * random.uniform());
    } else if (kind_ == Kind::mask) {
      if (i % row == 0 && call > 0) ones = row - random.below(row / 2 + 1);
      tensor.set(i, i % row < ones ? 1 : 0);
    } else if (count == 1 && high - low == 1) {
      tensor.set(i, high - static_cast<double>(call % 2));
    } else {
      // Each row starts with the top value, so that a mask by another name never hides a whole row.
      tensor.set(i, row > 1 && i % row == 0 ? high : std::floor(low + (high - low + 1) * random.uniform()));
    }
  }
  return tensor;
}

}  // namespace bakeoff
