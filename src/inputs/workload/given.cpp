#include "inputs/workload/given.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/data_set.hpp"
#include "inputs/formats/labels.hpp"
#include "inputs/formats/sheet.hpp"
#include "inputs/workload/byte_pixels.hpp"
#include "inputs/workload/recipe.hpp"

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
    if (!value || *value < 0)
      throw InputError("{} {}: \"{}\" is not a whole number from 0", flag, text, part);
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
  if (spec.quantisation && is_float(values.dtype))
    return Recoding{.to = spec.quantisation, .dtype = dtype}(values);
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

Array admitted(const TensorSpec& spec, DType dtype, Array samples) {
  samples.dtype = dtype;
  samples.read = [spec, dtype, read = std::move(samples.read)](std::size_t first, std::size_t count) {
    return admitted(spec, dtype, read(first, count));
  };
  return samples;
}

/// Whole numbers that are floats only by their type, and lie far outside what the input stands for, are its
/// own steps.
bool holds_steps(const TensorSpec& spec, const Tensor& values) {
  if (!spec.quantisation || !is_float(values.dtype) || values.size() == 0 || !cast(values, *spec.dtype))
    return false;
  const auto [least, most] = range_of(*spec.quantisation, *spec.dtype);
  const auto [low, high] = std::ranges::minmax(values.numbers());
  return low < least - (most - least) / 4 || high > most + (most - least) / 4;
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
    if (contains(given.dimensions, names[index], &GivenDimension::name)) {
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
    if (holds_steps(spec, *typed)) typed = cast(*typed, input.dtype);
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
    DataSet set = labelled_set(path, flags);
    given.expected = std::move(set.expected);
    given.opened = std::move(set.opened);
    if (!set.calls.empty() && !flags.stream.states.empty())
      throw InputError("the calls in {} each have their own state, so they are no stream; leave --state out",
                       path.string());
    for (std::size_t index = 0; !set.calls.empty() && index < names_.size(); ++index) {
      unclaimed(index);
      for (const Tensors& call : set.calls) add_call(index, call[index]);
    }
    for (auto& [index, array] : set.samples) {
      unclaimed(index);
      if (array.shape.empty()) {
        add_call(index, array.whole());
        continue;
      }
      if (const std::size_t axis = model_.inputs[index].batch_axis; axis > 0) {
        given.notes.push_back(
            fmt::format("\"{}\" has its batch on axis {}, and its data was read as {} of {}.", names_[index],
                        axis, count_of(array.row_count(), "sample"),
                        format_shape({array.shape.begin() + 1, array.shape.end()})));
      }
      add_samples(index, std::move(array), flags);
    }
  }

  void note_generated(const std::vector<std::size_t>& reserved) {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      const Recipe recipe(model_.inputs[index], given.inputs[index].dtype);
      if (!given.inputs[index].has_values() && recipe.is_particular() && !contains(reserved, index))
        parts.push_back(fmt::format("\"{}\" is {}", names_[index], recipe.describe()));
    }
    if (!parts.empty()) given.notes.push_back("Generated " + join(parts, "; ") + ".");
  }

  Given given;

 private:
  /// The model, with the sizes that --dim gives the inputs whose batch is not axis 0.
  ModelDescription sized_model() const {
    ModelDescription model = model_;
    for (TensorSpec& spec : model.inputs) {
      for (std::size_t axis = 0; spec.batch_axis > 0 && axis < spec.dimensions->size(); ++axis) {
        Dimension& dimension = (*spec.dimensions)[axis];
        const auto set = std::ranges::find(given.dimensions, dimension.name, &GivenDimension::name);
        if (set != given.dimensions.end()) dimension.size = set->sizes.front();
      }
    }
    return model;
  }

  /// Also reads the labels. Their count, or another input's, may show that an array has its samples first.
  DataSet labelled_set(const fs::path& path, const InputFlags& flags) {
    const ModelDescription model = sized_model();
    DataRequest request{model, {}, flags.labels || flags.reads_all, flags.has_labels_in_data()};
    for (std::size_t index = 0; index < names_.size(); ++index) {
      if (!given.inputs[index].has_values()) request.wanted.push_back(index);
    }
    const auto read = [&] {
      DataSet set = read_data_set(path, request);
      if (!flags.labels) return set;
      const auto samples =
          std::ranges::find_if(set.samples, [](const auto& entry) { return !entry.second.shape.empty(); });
      if (samples == set.samples.end()) throw InputError("--labels needs samples in --data, not whole calls");
      given.labels = read_labels(
          *flags.labels, label_request(model_, flags, samples->second.row_count(), set.files), given.notes);
      return set;
    };
    try {
      return read();
    } catch (const InputError&) {
      if (std::ranges::none_of(model.inputs, &TensorSpec::batch_axis)) throw;
    }
    request.prefers_samples_first = true;
    return read();
  }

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
    if (is_float(found) && model_.inputs[index].quantisation) {
      add_once(
          given.notes,
          fmt::format("The values for \"{}\" were quantised to {} with the model's scale and zero point.",
                      names_[index], name_of(dtype)));
    } else if (found != dtype) {
      add_once(given.notes, fmt::format("The values for \"{}\" were cast from {} to {}, without scaling.",
                                        names_[index], name_of(found), name_of(dtype)));
    }
    return dtype;
  }

  void add_call(std::size_t index, Tensor values) {
    const TensorSpec& spec = model_.inputs[index];
    if (holds_steps(spec, values)) values = cast(values, *spec.dtype).value();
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
      if (meant == spellings.end() || meant->second == value || contains(known, value)) continue;
      add_once(given.notes,
               fmt::format(
                   "The data gives \"{}\" the value \"{}\", which the model does not know; it knows \"{}\".",
                   spec.name, value, meant->second));
      return;
    }
  }

  /// Bytes for an input that takes real values may be pixels, which the model may want scaled.
  Array as_pixels(std::size_t index, Array bytes, const PixelFlags& flags) {
    const TensorSpec& spec = model_.inputs[index];
    const DType dtype = given.inputs[index].dtype;
    const bool takes_reals = (is_float(dtype) || spec.quantisation) && (spec.example || !model_.from_example);
    if (given.has_pixels || !takes_reals || bytes.dtype != DType::uint8) return bytes;
    if (flags.any().empty() && (dtype == DType::uint8 || !looks_like_pixels(bytes))) return bytes;
    given.has_pixels = true;
    if (const PixelSettings values = choose_values(flags, spec); !values.empty()) {
      given.notes.push_back(
          fmt::format("The bytes for \"{}\" were normalised with --scale {} --mean {} --std {}{}.", spec.name,
                      values.at("scale"), values.at("mean"), values.at("std"),
                      flags.tried ? ", which the labels bear out" : ""));
      given.inputs[index].byte_values =
          admitted(spec, dtype, Array::of(values_of_bytes(bytes.shape, values))).whole().numbers();
      return normalised(std::move(bytes), values);
    }
    const auto under = [bytes, spec, dtype](const std::string& preset) -> std::optional<Array> {
      const PixelSettings values = values_of_preset(preset);
      if (values.contains("colour") ||
          (!channel_axis(bytes.shape) && values.at("mean").find(',') != std::string::npos))
        return std::nullopt;
      return admitted(spec, dtype, normalised(bytes, values));
    };
    given.guess = {fmt::format("the data for \"{}\" is bytes, and {}", spec.name, values_question), under,
                   index, true};
    return spec.quantisation ? normalised(std::move(bytes), values_of_preset("raw")) : bytes;
  }

  void add_samples(std::size_t index, Array array, const InputFlags& flags) {
    const TensorSpec& spec = model_.inputs[index];
    std::int64_t used = max_samples;
    for (const std::int64_t batch : given.batches) used = std::max(used, batch);
    if (!flags.labels && !flags.reads_all) array.shape.front() = std::min(array.shape.front(), used);
    // Each row scores every sample, and inflating a small model's inputs can take a tenth of its time.
    if (array.dtype != DType::string && element_count(array.shape) * size_of(array.dtype) <= max_held_bytes)
      array = Array::of(array.whole(), array.name);
    array = as_pixels(index, std::move(array), flags.pixels);
    if (spec.quantisation && !given.has_pixels && holds_steps(spec, array.some_rows(0)))
      array = admitted({.name = spec.name}, *spec.dtype, std::move(array));
    const DType dtype = settle_type(index, array.dtype);
    array = admitted(spec, dtype, std::move(array));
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

bool InputFlags::has_labels_in_data() const {
  std::error_code ignored;
  return data && labels && fs::equivalent(*data, *labels, ignored);
}

ClassNames class_names_for(const ModelDescription& model, const InputFlags& flags) {
  return {flags.class_names ? read_class_names(*flags.class_names) : model.class_names,
          flags.class_names.has_value()};
}

LabelRequest label_request(const ModelDescription& model, const InputFlags& flags, std::size_t samples,
                           std::vector<std::string> files) {
  const auto may_be_map = [](const TensorSpec& output) {
    return !output.dimensions ||
           std::ranges::count_if(*output.dimensions, [](const Dimension& each) { return each.size != 1; }) >
               (output.dimensions->empty() || output.dimensions->front().size == 1 ? 1 : 2);
  };
  const bool has_maps = model.outputs.empty() || std::ranges::any_of(model.outputs, may_be_map);
  const bool has_sigmoid =
      std::ranges::any_of(model.outputs, [](const TensorSpec& output) { return output.origin.is_sigmoid; });
  return {.samples = samples,
          .files = std::move(files),
          .names = class_names_for(model, flags),
          .wants_scores = flags.label_kind == LabelKind::scores,
          .wants_class_sets = model.is_multi_label || has_sigmoid,
          // Photos in class folders are their own labels, and are not masks.
          .may_be_masks = !flags.has_labels_in_data() &&
                          (flags.label_kind ? flags.label_kind == LabelKind::masks : has_maps),
          .may_be_boxes = !flags.label_kind && (has_maps || model.outputs.size() > 1),
          .may_be_binary = !flags.label_kind,
          .takes_anything = flags.label_kind == LabelKind::anything};
}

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
