#include "inputs/model/dimensions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

bool names_time(const Dimension& dimension) {
  const std::string name = lower_case(dimension.name);
  return !dimension.size && (name.starts_with("seq") || name.starts_with("time") || name == "t");
}

std::size_t own_batch_axis(const std::vector<Dimension>& dimensions) {
  if (const auto named = std::ranges::find_if(dimensions, names_batch); named != dimensions.end())
    return static_cast<std::size_t>(named - dimensions.begin());
  if (dimensions.size() < 2 || !names_time(dimensions[0])) return 0;
  return dimensions.size() > 2 && dimensions[1].size.value_or(1) == 1 ? 1 : 0;
}

/// Splits at the last of the weakest operators, so that the rest binds first and from the left.
std::optional<double> evaluate(std::string_view text, const DimensionSizes& sizes) {
  std::size_t at = text.find_last_of("+-");
  if (at == text.npos) at = text.find_last_of("*/");
  if (at == text.npos) {
    const auto named = sizes.find(std::string(trim(text)));
    const auto size = named != sizes.end() ? named->second : parse_integer(text);
    return size ? std::optional(static_cast<double>(*size)) : std::nullopt;
  }
  const bool is_doubled = text.substr(0, at + 1).ends_with("//");
  const auto left = evaluate(text.substr(0, at - (is_doubled ? 1 : 0)), sizes);
  const auto right = left ? evaluate(text.substr(at + 1), sizes) : std::nullopt;
  if (!right) return std::nullopt;
  switch (text[at]) {
    case '+': return *left + *right;
    case '-': return *left - *right;
    case '*': return *left * *right;
    default: return std::floor(*left / *right);
  }
}

}  // namespace

bool names_batch(const Dimension& dimension) {
  return !dimension.size && lower_case(dimension.name).find("batch") != std::string::npos;
}

void find_batch_axes(std::vector<TensorSpec>& inputs) {
  std::set<std::string> names;
  for (TensorSpec& input : inputs) {
    if (!input.dimensions || input.dimensions->empty() || input.dtype == DType::string) continue;
    input.batch_axis = own_batch_axis(*input.dimensions);
    if (names.empty() || input.batch_axis > 0) names.insert((*input.dimensions)[input.batch_axis].name);
  }
  names.erase("");
  // A recurrent state has its layers first, and then the batch under the name that another input gave it.
  for (TensorSpec& input : inputs) {
    if (!input.dimensions || input.dimensions->size() < 3 || !input.dimensions->front().size) continue;
    if (input.dtype != DType::string && names.contains((*input.dimensions)[1].name)) input.batch_axis = 1;
  }
}

std::optional<std::int64_t> worked_out(const std::string& name, const DimensionSizes& sizes) {
  constexpr std::size_t max_formula_bytes = 200;
  // Exporters of decoders give these names to the cache and the new tokens together, however many are new.
  const bool is_total = name == "total_sequence_length" || name == "past_sequence_length + 1";
  const std::string formula =
      is_total && sizes.contains("sequence_length") ? "past_sequence_length + sequence_length" : name;
  if (formula.size() > max_formula_bytes || formula.find_first_of("+-*/") == formula.npos)
    return std::nullopt;
  const double size = evaluate(formula, sizes).value_or(-1);
  return size >= 0 && size < 0x1p48 ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
}

}  // namespace bakeoff
