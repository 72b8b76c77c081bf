#include "data/given.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"
#include "data/data_set.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

struct Assignment {
  std::size_t index;
  std::string value;
};

/// Names may hold '=' themselves, so the longest real name that starts the text wins.
Assignment assign(std::string_view flag, const std::string& text, const std::vector<std::string>& names,
                  std::string_view noun) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (text.starts_with(names[i] + "=") && (!best || names[i].size() > names[*best].size())) best = i;
  }
  if (best) return {*best, text.substr(names[*best].size() + 1)};
  if (text.find('=') == std::string::npos) {
    throw InputError("{} {} is not NAME=VALUE; the model's {}s are: {}", flag, text, noun,
                     quoted_list(names));
  }
  throw InputError("{}: the model has no {} \"{}\"; it has: {}", flag, noun, text.substr(0, text.rfind('=')),
                   quoted_list(names));
}

std::vector<std::int64_t> parse_sizes(std::string_view flag, const std::string& text, std::string sizes) {
  std::ranges::replace(sizes, 'x', ',');
  std::vector<std::int64_t> values;
  for (const auto& part : split(sizes, ',')) {
    const auto value = parse_integer(part);
    if (!value || *value < 1)
      throw InputError("{} {}: \"{}\" is not a positive whole number", flag, text, part);
    values.push_back(*value);
  }
  return values;
}

std::vector<std::string> open_dimension_names(const ModelDescription& model) {
  std::vector<std::string> names;
  for (const auto& input : model.inputs) {
    for (const auto& dimension : input.dimensions.value_or(std::vector<Dimension>{})) {
      if (!dimension.size && !dimension.name.empty()) add_once(names, dimension.name);
    }
  }
  return names;
}

std::optional<std::vector<double>> parse_numbers(const std::string& text) {
  std::vector<double> values;
  for (const auto& part : split(lower_case(text), ',')) {
    const auto value = part == "true" ? 1.0 : part == "false" ? 0.0 : parse_number(part);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

/// Typed values take the input's shape; its last open dimension takes up the slack.
Shape shape_for_values(const TensorSpec& spec, const GivenInput& input, std::size_t count) {
  if (input.shape) return *input.shape;
  if (!spec.dimensions) return {static_cast<std::int64_t>(count)};
  Shape shape;
  std::optional<std::size_t> open;
  for (const auto& dimension : *spec.dimensions) {
    if (!dimension.size) open = shape.size();
    shape.push_back(dimension.size.value_or(1));
  }
  if (open)
    shape[*open] = static_cast<std::int64_t>(
        std::max<std::size_t>(1, count / std::max<std::size_t>(1, element_count(shape))));
  return shape;
}

class Reader {
 public:
  explicit Reader(const ModelDescription& model) : model_(model), names_(names_of(model.inputs)) {
    for (const auto& spec : model.inputs) {
      if (!spec.dtype)
        throw InputError("input \"{}\" is of type {}; bakeoff feeds only tensors of numbers and booleans",
                         spec.name, spec.kind);
      given.inputs.push_back({.dtype = *spec.dtype});
    }
  }

  void dimension(const std::string& text) {
    const auto names = open_dimension_names(model_);
    const auto [index, value] = assign("--dim", text, names, "open dimension");
    if (std::ranges::count(given.dimensions, names[index], &GivenDimension::name) > 0) {
      throw InputError("--dim {} is given twice; list its sizes in one flag", names[index]);
    }
    given.dimensions.push_back({names[index], parse_sizes("--dim", text, value)});
  }

  void shape(const std::string& text) {
    const auto [index, value] = assign("--shape", text, names_, "input");
    if (given.inputs[index].shape) throw InputError("--shape is given twice for input \"{}\"", names_[index]);
    given.inputs[index].shape = parse_sizes("--shape", text, value);
  }

  void input(const std::string& text) {
    const auto [index, value] = assign("--input", text, names_, "input");
    GivenInput& input = unclaimed(index);
    const auto numbers = parse_numbers(value);
    if (!numbers) {
      input.tensor = with_batch_axis(converted(index, read_array(value), true), model_.inputs[index]);
      return;
    }
    const Shape shape =
        numbers->size() == 1 ? Shape{} : shape_for_values(model_.inputs[index], input, numbers->size());
    if (element_count(shape) != numbers->size()) {
      throw InputError("--input {}: {} values do not fill its shape {}", names_[index], numbers->size(),
                       format_dimensions(model_.inputs[index]));
    }
    Tensor tensor = converted(index, Tensor::of(DType::float64, shape, *numbers), false);
    if (numbers->size() == 1) {
      input.fill = numbers->front();
    } else {
      input.tensor = std::move(tensor);
    }
  }

  void data(const fs::path& path) {
    DataSet set = read_data_set(path, model_);
    given.expected = std::move(set.expected);
    for (auto& [index, tensor] : set.inputs) {
      GivenInput& input = unclaimed(index);
      tensor = converted(index, std::move(tensor), true);
      if (set.one_call || tensor.shape.empty()) {
        input.tensor = std::move(tensor);
      } else {
        input.samples = std::move(tensor);
      }
    }
  }

  Given given;

 private:
  GivenInput& unclaimed(std::size_t index) {
    GivenInput& input = given.inputs[index];
    if (input.tensor || input.samples || input.fill)
      throw InputError("input \"{}\" is given values twice", names_[index]);
    return input;
  }

  Tensor converted(std::size_t index, Tensor tensor, bool from_file) {
    DType& dtype = given.inputs[index].dtype;
    // A model that declares nothing takes the file's type; but float64 is only NumPy's default.
    const bool undeclared = model_.from_example && !model_.inputs[index].example;
    if (undeclared && from_file && tensor.dtype != DType::float64) dtype = tensor.dtype;
    if (tensor.dtype == dtype) return tensor;
    auto result = cast(tensor, dtype);
    if (!result)
      throw InputError("input \"{}\" is {}, which cannot hold the values given for it", names_[index],
                       name_of(dtype));
    if (from_file) {
      given.notes.push_back(fmt::format("The values for \"{}\" were cast from {} to {}, without scaling.",
                                        names_[index], name_of(tensor.dtype), name_of(dtype)));
    }
    return std::move(*result);
  }

  const ModelDescription& model_;
  std::vector<std::string> names_;
};

}  // namespace

Given read_given(const ModelDescription& model, const InputFlags& flags) {
  Reader reader(model);
  reader.given.batches = flags.batches;
  for (const auto& text : flags.dimensions) reader.dimension(text);
  for (const auto& text : flags.shapes) reader.shape(text);
  for (const auto& text : flags.inputs) reader.input(text);
  if (flags.data) reader.data(*flags.data);
  return std::move(reader.given);
}

}  // namespace bakeoff
