#include "data/given.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"
#include "data/data_set.hpp"
#include "data/labels.hpp"
#include "data/recipe.hpp"
#include "data/sheet.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_held_bytes = 8 << 20;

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

/// "seq" stands for the one dimension whose name begins so, since exporters spell it in many ways.
std::string spelt_out(const std::string& text, std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return !lower_case(name).starts_with("seq"); });
  return text.starts_with("seq=") && names.size() == 1 ? names[0] + text.substr(3) : text;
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

/// Values typed on the command line, in one dimension; nothing if the text names a file.
std::optional<Tensor> parse_typed(const std::string& text, DType dtype) {
  if (dtype != DType::string) {
    const auto numbers = parse_numbers(text);
    return numbers ? std::optional(Tensor::of(DType::float64, {std::ssize(*numbers)}, *numbers))
                   : std::nullopt;
  }
  const std::string extension = lower_case(fs::path(text).extension());
  if (extension == ".npy" || extension == ".npz" || extension == ".pb") return std::nullopt;
  const auto words = split(text, ',');
  return Tensor::of_strings({std::ssize(words)}, words);
}

/// Throws InputError for values that the input's type or its table cannot take.
Tensor admitted(const TensorSpec& spec, DType dtype, Tensor values) {
  auto result = values.dtype == dtype ? std::optional(std::exchange(values, {})) : cast(values, dtype);
  if (!result)
    throw InputError("input \"{}\" is {}, which cannot hold the {} values given for it", spec.name,
                     name_of(dtype), name_of(values.dtype));
  const auto rows = static_cast<double>(spec.usage.binding_rows.value_or(0));
  for (std::size_t i = 0; rows > 0 && dtype != DType::string && i < result->size(); ++i) {
    if (!(result->at(i) >= -rows && result->at(i) < rows)) {
      throw InputError("input \"{}\" is given {}, but it indexes a table whose rows are 0 to {}", spec.name,
                       result->at(i), rows - 1);
    }
  }
  return std::move(*result);
}

class Reader {
 public:
  explicit Reader(const ModelDescription& model) : model_(model), names_(names_of(model.inputs)) {
    for (const auto& spec : model.inputs) {
      if (!spec.dtype || spec.container == Container::maps)
        throw InputError("input \"{}\" is of a type that bakeoff cannot feed: {}", spec.name, spec.kind);
      given.inputs.push_back({.dtype = *spec.dtype});
    }
  }

  void dimension(const std::string& text) {
    const auto names = open_dimension_names(model_);
    const auto [index, value] = assign("--dim", spelt_out(text, names), names, "open dimension");
    if (std::ranges::count(given.dimensions, names[index], &GivenDimension::name) > 0) {
      throw InputError("--dim {} is given twice; list its sizes in one flag", names[index]);
    }
    given.dimensions.push_back({names[index], parse_sizes("--dim", text, value)});
  }

  void shape(const std::string& text) {
    const auto [index, value] = assign("--shape", text, names_, "input");
    if (given.inputs[index].shape) throw InputError("--shape is given twice for input \"{}\"", names_[index]);
    given.inputs[index].shape = value == "scalar" ? Shape{} : parse_sizes("--shape", text, value);
  }

  void input(const std::string& text) {
    const auto [index, value] = assign("--input", text, names_, "input");
    const TensorSpec& spec = model_.inputs[index];
    GivenInput& input = unclaimed(index);
    auto typed = spec.container == Container::tensor ? parse_typed(value, input.dtype) : std::nullopt;
    if (!typed) return add_call(index, read_value(value, spec).tensor);
    if (typed->size() == 1) {
      input.fill = admitted(spec, input.dtype, *typed);
      return;
    }
    const Shape shape = shape_for_values(spec, input, typed->size());
    if (element_count(shape) != typed->size())
      throw InputError("--input {}: {} values do not fill its shape {}", spec.name, typed->size(),
                       format_dimensions(spec));
    input.calls.emplace_back(admitted(spec, input.dtype, *typed)).shape = shape;
  }

  void data(const fs::path& path, const InputFlags& flags) {
    const auto& labels = flags.labels;
    const bool all = labels || flags.reads_all;
    std::vector<std::size_t> wanted;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      if (!given.inputs[index].has_values()) wanted.push_back(index);
    }
    DataSet set = read_data_set(path, model_, wanted, all);
    given.expected = std::move(set.expected);
    for (std::size_t index = 0; !set.calls.empty() && index < names_.size(); ++index) {
      unclaimed(index);
      for (const Tensors& call : set.calls) add_call(index, call[index]);
    }
    std::size_t samples = 0;
    for (auto& [index, array] : set.samples) {
      unclaimed(index);
      if (array.shape.empty()) {
        add_call(index, array.whole());
      } else {
        samples = array.row_count();
        add_samples(index, std::move(array), all);
      }
    }
    if (labels && samples == 0) throw InputError("--labels needs samples in --data, not whole calls");
    if (labels) given.labels = read_labels(*labels, samples, set.files, flags.class_names);
  }

  void note_generated(const std::vector<std::size_t>& reserved) {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      const Recipe recipe(model_.inputs[index], given.inputs[index].dtype);
      if (!given.inputs[index].has_values() && recipe.is_particular() &&
          std::ranges::count(reserved, index) == 0)
        parts.push_back(fmt::format("\"{}\" is {}", names_[index], recipe.describe()));
    }
    if (!parts.empty()) given.notes.push_back("Generated " + join(parts, "; ") + ".");
  }

  Given given;

 private:
  GivenInput& unclaimed(std::size_t index) {
    if (given.inputs[index].has_values())
      throw InputError("input \"{}\" is given values twice", names_[index]);
    return given.inputs[index];
  }

  /// The input's type, once a file of type `found` has been given for it.
  DType settle_type(std::size_t index, DType found) {
    DType& dtype = given.inputs[index].dtype;
    // A model that declares nothing takes the file's type; but float64 is only NumPy's default.
    if (model_.from_example && !model_.inputs[index].example && found != DType::float64) dtype = found;
    if (found != dtype)
      add_once(given.notes, fmt::format("The values for \"{}\" were cast from {} to {}, without scaling.",
                                        names_[index], name_of(found), name_of(dtype)));
    return dtype;
  }

  void add_call(std::size_t index, const Tensor& values) {
    const TensorSpec& spec = model_.inputs[index];
    Tensor& tensor =
        given.inputs[index].calls.emplace_back(admitted(spec, settle_type(index, values.dtype), values));
    const bool is_scalar = spec.dimensions && spec.dimensions->empty() && tensor.size() == 1;
    tensor.shape = is_scalar ? Shape{} : fitted_shape(tensor.shape, spec);
  }

  /// An encoder takes "Female" for an unknown category, without a word.
  void note_misspelt(const TensorSpec& spec, const Tensor& values) {
    if (!spec.usage.categories) return;
    const auto known = spec.usage.categories->strings();
    std::map<std::string, std::string> spellings;
    for (const auto& word : known) spellings[simplified(word)] = word;
    for (const auto& value : values.strings()) {
      const auto meant = spellings.find(simplified(value));
      if (meant == spellings.end() || meant->second == value || std::ranges::count(known, value) > 0)
        continue;
      add_once(given.notes,
               fmt::format(
                   "The data gives \"{}\" the value \"{}\", which the model does not know; it knows \"{}\".",
                   spec.name, value, meant->second));
      return;
    }
  }

  void add_samples(std::size_t index, Array array, bool all) {
    std::int64_t used = max_samples;
    for (const std::int64_t batch : given.batches) used = std::max(used, batch);
    if (!all) array.shape.front() = std::min(array.shape.front(), used);
    // Each row scores every sample, and inflating a small model's inputs can take a tenth of its time.
    if (array.dtype != DType::string && element_count(array.shape) * size_of(array.dtype) <= max_held_bytes)
      array = Array::of(array.whole(), array.name);
    array.dtype = settle_type(index, array.dtype);
    array.read = [spec = model_.inputs[index], dtype = array.dtype, read = std::move(array.read)](
                     std::size_t first, std::size_t count) {
      return admitted(spec, dtype, read(first, count));
    };
    for (std::size_t row = 0; row < array.row_count();) {
      const Tensor rows = array.some_rows(row);
      row += static_cast<std::size_t>(rows.shape.front());
      if (rows.dtype == DType::string) note_misspelt(model_.inputs[index], rows);
    }
    given.inputs[index].samples = std::move(array);
  }

  const ModelDescription& model_;
  std::vector<std::string> names_;
};

}  // namespace

Given read_given(const ModelDescription& model, const InputFlags& flags,
                 const std::vector<std::size_t>& reserved) {
  Reader reader(model);
  reader.given.batches = flags.batches;
  for (const auto& text : flags.dimensions) reader.dimension(text);
  for (const auto& text : flags.shapes) reader.shape(text);
  for (const auto& text : flags.inputs) reader.input(text);
  if (flags.labels && !flags.data) throw InputError("--labels needs --data, the samples that they label");
  if (flags.class_names && !flags.labels) throw InputError("--class-names needs --labels");
  if (flags.data) reader.data(*flags.data, flags);
  reader.note_generated(reserved);
  return std::move(reader.given);
}

}  // namespace bakeoff
