#include "data/data_set.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

bool fits_after_axis_0(const Shape& shape, const std::vector<Dimension>& dimensions) {
  if (shape.size() != dimensions.size()) return false;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (dimensions[axis].size.value_or(shape[axis]) != shape[axis]) return false;
  }
  return true;
}

std::vector<NamedTensor> read_numbered(const fs::path& folder, std::string_view stem) {
  std::vector<NamedTensor> tensors;
  for (;;) {
    fs::path path = folder / fmt::format("{}_{}.pb", stem, tensors.size());
    if (!fs::exists(path) && !fs::exists(path.replace_extension(".npy"))) break;
    tensors.push_back(std::move(read_arrays(path).front()));
  }
  return tensors;
}

/// By name if every tensor has one of the model's, else by position, as ONNX's own test runner does.
Tensors in_model_order(std::vector<NamedTensor> tensors, const std::vector<std::string>& names,
                       std::string_view noun, const fs::path& folder) {
  if (tensors.size() != names.size()) {
    throw InputError("{} has {} {} files, but the model's {}s are: {}", folder.string(), tensors.size(), noun,
                     noun, quoted_list(names));
  }
  const bool named = std::ranges::all_of(
      names, [&](const auto& name) { return std::ranges::count(tensors, name, &NamedTensor::name) == 1; });
  Tensors ordered;
  for (std::size_t i = 0; i < names.size(); ++i) {
    ordered.push_back(
        std::move((named ? *std::ranges::find(tensors, names[i], &NamedTensor::name) : tensors[i]).tensor));
  }
  return ordered;
}

DataSet read_test_data_set(const fs::path& folder, const ModelDescription& model) {
  DataSet set{.one_call = true};
  for (auto& tensor :
       in_model_order(read_numbered(folder, "input"), names_of(model.inputs), "input", folder)) {
    set.inputs.emplace(set.inputs.size(), std::move(tensor));
  }
  auto outputs = read_numbered(folder, "output");
  if (outputs.empty()) return set;
  const auto names =
      model.outputs.empty() ? std::vector<std::string>(outputs.size()) : names_of(model.outputs);
  set.expected = in_model_order(std::move(outputs), names, "output", folder);
  return set;
}

const TensorSpec& only_input(const fs::path& path, const ModelDescription& model) {
  if (model.inputs.size() != 1) {
    throw InputError("{} does not say which input it is for; give an .npz keyed by {}, or --input NAME=FILE",
                     path.string(), quoted_list(names_of(model.inputs)));
  }
  return model.inputs.front();
}

DataSet read_sample_folder(const fs::path& folder, const ModelDescription& model) {
  auto files = glob(folder / "*.[nN][pP][yY]");
  if (files.empty()) {
    const auto sets = glob(folder / "test_data_set_*");
    throw InputError("{} has no .npy samples and no input_0.pb{}", folder.string(),
                     sets.empty() ? "" : "; give --data " + sets.front().string());
  }
  const TensorSpec& spec = only_input(folder, model);
  files.resize(std::min(files.size(), max_samples));
  std::optional<Tensor> all;
  for (const auto& file : files) {
    Tensor part = with_batch_axis(read_array(file), spec);
    if (part.shape.empty()) throw InputError("{} holds a single number, not a sample", file.string());
    if (!all) {
      all = std::move(part);
      continue;
    }
    if (part.dtype != all->dtype ||
        !std::ranges::equal(std::span(part.shape).subspan(1), std::span(all->shape).subspan(1))) {
      throw InputError("{} is {} of {}, unlike {}; all samples must be alike", file.string(),
                       format_shape(part.shape), name_of(part.dtype), files.front().filename().string());
    }
    if (all->data.size() + part.data.size() > max_data_bytes) break;
    all->shape[0] += part.shape[0];
    all->data.insert(all->data.end(), part.data.begin(), part.data.end());
  }
  DataSet set;
  set.inputs[0] = std::move(*all);
  return set;
}

DataSet read_sample_file(const fs::path& path, const ModelDescription& model) {
  const auto names = names_of(model.inputs);
  auto arrays = read_arrays(path);
  DataSet set;
  for (auto& [name, tensor] : arrays) {
    // np.savez(file, array) calls its array "arr_0".
    if (name.empty() || (name == "arr_0" && arrays.size() == 1)) name = only_input(path, model).name;
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) {
      throw InputError("{} has an array \"{}\", but the model's inputs are: {}", path.string(), name,
                       quoted_list(names));
    }
    if (tensor.data.empty()) throw InputError("{} has no samples for input \"{}\"", path.string(), name);
    set.inputs[index] = with_batch_axis(std::move(tensor), model.inputs[index]);
  }
  std::optional<std::int64_t> count;
  for (const auto& [index, tensor] : set.inputs) {
    if (tensor.shape.empty()) continue;
    if (count.value_or(tensor.shape[0]) != tensor.shape[0]) {
      throw InputError(
          "{} has {} samples for \"{}\" and {} for another input; give an input that is not batched with "
          "--input",
          path.string(), tensor.shape[0], names[index], *count);
    }
    count = tensor.shape[0];
  }
  return set;
}

}  // namespace

Tensor with_batch_axis(Tensor tensor, const TensorSpec& spec) {
  if (!spec.dimensions || tensor.shape.size() >= spec.dimensions->size()) return tensor;
  const auto& dimensions = *spec.dimensions;
  const std::size_t missing = dimensions.size() - tensor.shape.size();
  // In front (one sample), after the samples' axis (a channel first), or at the end (a channel last).
  for (const std::size_t at :
       {std::size_t{0}, std::min<std::size_t>(1, tensor.shape.size()), tensor.shape.size()}) {
    Shape shape = tensor.shape;
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(at), missing, 1);
    if (fits_after_axis_0(shape, dimensions)) {
      tensor.shape = shape;
      break;
    }
  }
  return tensor;
}

DataSet read_data_set(const fs::path& path, const ModelDescription& model) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return read_sample_file(path, model);
  // A folder of samples may number them input_0.npy, input_1.npy and so on too.
  const bool npy_call =
      fs::exists(path / "input_0.npy") && glob(path / "input_*.npy").size() == model.inputs.size();
  if (npy_call || !glob(path / "*put_0.pb").empty()) return read_test_data_set(path, model);
  return read_sample_folder(path, model);
}

}  // namespace bakeoff
