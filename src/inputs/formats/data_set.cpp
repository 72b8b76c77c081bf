#include "inputs/formats/data_set.hpp"

#include <algorithm>
#include <deque>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/table.hpp"

namespace bakeoff {
namespace {

using Samples = std::map<std::size_t, Array>;

bool fits_after_axis_0(const Shape& shape, const std::vector<Dimension>& dimensions) {
  if (shape.size() != dimensions.size()) return false;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (dimensions[axis].size.value_or(shape[axis]) != shape[axis]) return false;
  }
  return true;
}

/// By name if every tensor has one of the model's, else by position, as ONNX's own test runner does.
Tensors read_numbered(const fs::path& folder, const std::string& noun, const std::vector<TensorSpec>& specs,
                      std::vector<fs::path>& opened) {
  std::vector<NamedTensor> tensors;
  for (;;) {
    fs::path path = folder / fmt::format("{}_{}.pb", noun, tensors.size());
    if (!fs::exists(path) && !fs::exists(path.replace_extension(".npy"))) break;
    const TensorSpec spec = tensors.size() < specs.size() ? specs[tensors.size()] : TensorSpec{};
    if (!spec.kind.empty() && !spec.dtype)
      throw InputError("cannot use {}: bakeoff cannot hold {} \"{}\", a {}", path.string(), noun, spec.name,
                       spec.kind);
    tensors.push_back(read_value(path, spec));
    opened.push_back(path);
  }
  // Only a call tells some models' outputs, and nobody has to give them.
  const bool any_count = noun == "output" && (specs.empty() || tensors.empty());
  if (tensors.size() != specs.size() && !any_count) {
    throw InputError("{} has {} {} files, but the model's {}s are: {}", folder.string(), tensors.size(), noun,
                     noun, quoted_list(names_of(specs)));
  }
  const bool named = !any_count && std::ranges::all_of(specs, [&](const TensorSpec& spec) {
    return std::ranges::count(tensors, spec.name, &NamedTensor::name) == 1;
  });
  Tensors ordered;
  for (std::size_t i = 0; i < tensors.size(); ++i)
    ordered.push_back(std::move(
        (named ? *std::ranges::find(tensors, specs[i].name, &NamedTensor::name) : tensors[i]).tensor));
  return ordered;
}

DataSet read_calls(const std::vector<fs::path>& folders, const ModelDescription& model) {
  DataSet set;
  for (const auto& folder : folders) {
    const Tensors& call = set.calls.emplace_back(read_numbered(folder, "input", model.inputs, set.opened));
    if (!std::ranges::equal(call, set.calls.front(), {}, &Tensor::shape, &Tensor::shape)) {
      throw InputError("{} has other shapes than {}; give --data one of them", folder.string(),
                       folders.front().string());
    }
    if (Tensors outputs = read_numbered(folder, "output", model.outputs, set.opened); !outputs.empty())
      set.expected.push_back(std::move(outputs));
  }
  if (!set.expected.empty() && set.expected.size() != folders.size())
    throw InputError("only some of {} and its neighbours have outputs", folders.front().string());
  return set;
}

/// With its samples along axis 0, and the other axes as the input has them.
Array as_samples(Array array, TensorSpec spec, bool prefers_samples_first) {
  if (const std::size_t axis = spec.batch_axis; axis > 0) {
    auto& dimensions = *spec.dimensions;
    dimensions = with_axis_moved(dimensions, axis, 0);
    if (array.shape.size() == dimensions.size() + 1 && array.shape[axis + 1] == 1) {
      array.shape.erase(array.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1);
    } else if (array.shape.size() == dimensions.size() &&
               fits_after_axis_0(with_axis_moved(array.shape, axis, 0), dimensions) &&
               !(prefers_samples_first && fits_after_axis_0(array.shape, dimensions))) {
      array = Array::of(with_axis_moved(array.whole(), axis, 0), array.name);
    }
  }
  array.shape = fitted_shape(array.shape, spec);
  return array;
}

Samples pair_arrays(std::vector<Array> arrays, const fs::path& path, const DataRequest& request) {
  const ModelDescription& model = request.model;
  const auto names = names_of(model.inputs);
  Samples samples;
  for (Array& array : arrays) {
    auto index = static_cast<std::size_t>(std::ranges::find(names, array.name) - names.begin());
    // numpy.savez calls an array "arr_0" unless it is told otherwise, and a .pb file's name is often stale.
    const bool is_unnamed = arrays.size() == 1 && (array.name.empty() || array.name == "arr_0" ||
                                                   lower_case(path.extension()) == ".pb");
    if (index == names.size() && is_unnamed) {
      if (names.size() != 1 && request.wanted.size() != 1)
        throw InputError(
            "{} does not say which input it is for; give an .npz keyed by {}, or --input NAME=FILE",
            path.string(), quoted_list(names));
      index = names.size() == 1 ? 0 : request.wanted.front();
    }
    if (index == names.size())
      throw InputError("{} has an array \"{}\", but the model's inputs are: {}", path.string(), array.name,
                       quoted_list(names));
    if (element_count(array.shape) == 0)
      throw InputError("{} has no samples for input \"{}\"", path.string(), names[index]);
    samples[index] = as_samples(std::move(array), model.inputs[index], request.prefers_samples_first);
  }
  std::optional<std::size_t> count;
  for (const auto& [index, array] : samples) {
    if (array.shape.empty()) continue;
    if (count.value_or(array.row_count()) != array.row_count()) {
      throw InputError(
          "{} has {} samples for \"{}\" and {} for another input; give an input that is not batched with "
          "--input",
          path.string(), array.row_count(), names[index], *count);
    }
    count = array.row_count();
  }
  return samples;
}

/// A folder's samples, one file after the other, with one file open at a time.
class Folder {
 public:
  explicit Folder(const DataRequest& request)
      : model_(request.model), request_{model_, {}, true, false, request.prefers_samples_first} {}
  Folder(const Folder&) = delete;

  /// Files of other kinds, such as a README, are passed over.
  void add(const fs::path& file) {
    const std::string extension = lower_case(file.extension());
    const bool must_be_array = extension == ".npy" || extension == ".npz";
    auto arrays = must_be_array                                          ? open_arrays(file)
                  : fs::is_regular_file(file) && fs::file_size(file) > 0 ? open_arrays_if_any(file)
                                                                         : std::vector<Array>{};
    if (arrays.empty()) return;
    const Samples samples = pair_arrays(std::move(arrays), file, request_);
    if (files.empty()) first = samples;
    const auto alike = [](const auto& left, const auto& right) {
      const auto &a = left.second, &b = right.second;
      return left.first == right.first && a.dtype == b.dtype && !a.shape.empty() &&
             a.shape.size() == b.shape.size() &&
             std::equal(a.shape.begin() + 1, a.shape.end(), b.shape.begin() + 1);
    };
    if (!std::ranges::equal(samples, first, alike)) {
      const Array& array = samples.begin()->second;
      throw InputError("{} holds {} of {}; a folder's files must all hold samples of one shape and type",
                       file.string(), format_shape(array.shape), name_of(array.dtype));
    }
    files.push_back(file);
    ends.push_back(count() + samples.begin()->second.row_count());
  }

  Tensor read(std::size_t input, std::size_t element, std::size_t elements) {
    const Array& like = first.at(input);
    const std::size_t width = element_count(like.shape) / like.row_count();
    Tensor result{like.dtype, {static_cast<std::int64_t>(elements)}, {}};
    for (const std::size_t end = element + elements; element < end;) {
      const auto file =
          static_cast<std::size_t>(std::ranges::upper_bound(ends, element / width) - ends.begin());
      if (file != open_file_) open_ = pair_arrays(open_arrays(files[file]), files[file], request_);
      open_file_ = file;
      const std::size_t taken = std::min(end, ends[file] * width) - element;
      result.append(open_.at(input).read(element - (file == 0 ? 0 : ends[file - 1] * width), taken));
      element += taken;
    }
    return result;
  }

  std::size_t count() const { return ends.empty() ? 0 : ends.back(); }

  std::vector<fs::path> files;
  std::vector<std::size_t> ends;  ///< The samples up to and including each file.
  Samples first;

 private:
  ModelDescription model_;
  DataRequest request_;
  Samples open_;
  std::size_t open_file_ = SIZE_MAX;
};

/// The classes take turns, so that the first samples, which are the ones compared and timed, are of all of
/// them. Other files take no turn, so the order is the same on a machine that was sent only the samples.
void add_by_class(const fs::path& path, std::size_t most, Folder& folder) {
  std::deque<std::vector<fs::path>> classes;
  for (const auto& own : glob(path / "*")) std::ranges::reverse(classes.emplace_back(glob(own / "*")));
  for (; !classes.empty() && folder.count() < most; classes.pop_front()) {
    std::vector<fs::path> left = std::move(classes.front());
    for (const std::size_t before = folder.count(); !left.empty() && folder.count() == before;
         left.pop_back())
      folder.add(left.back());
    if (!left.empty()) classes.push_back(std::move(left));
  }
}

DataSet read_folder(const fs::path& path, const DataRequest& request) {
  const auto folder = std::make_shared<Folder>(request);
  for (const auto& file : glob(path / "*")) {
    if (!request.reads_all && folder->count() >= max_samples) break;
    if (lower_case(file.filename()).find("label") == std::string::npos) folder->add(file);
  }
  if (folder->files.empty()) add_by_class(path, request.reads_all ? SIZE_MAX : max_samples, *folder);
  if (folder->files.empty())
    throw InputError("{} has no .npy, .npz, IDX or .pb samples, and no photos", path.string());
  DataSet set{.samples = folder->first, .opened = folder->files};
  for (auto& [index, array] : set.samples) {
    array.shape.front() = static_cast<std::int64_t>(folder->count());
    array.read = [folder, input = index](std::size_t first, std::size_t count) {
      return folder->read(input, first, count);
    };
  }
  for (std::size_t i = 0; folder->count() == folder->files.size() && i < folder->count(); ++i)
    set.files.push_back(folder->files[i].lexically_relative(path));
  return set;
}

/// A text file is a sample a line for a model that takes one string.
Tensor lines_of(std::string_view text) {
  auto lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  if (!is_utf8(text) || lines.empty()) throw InputError("it has no lines of UTF-8 text");
  return Tensor::of_strings({std::ssize(lines), 1}, lines);
}

DataSet read_table(const fs::path& path, const DataRequest& request) {
  const ModelDescription& model = request.model;
  const std::vector<std::size_t>& wanted = request.wanted;
  if (wanted.empty()) throw InputError("--data has no input left to give values to");
  const bool is_prose = wanted.size() == 1 && model.inputs[wanted[0]].dtype == DType::string &&
                        lower_case(path.extension()) == ".txt";
  DataSet set;
  for (auto& [index, tensor] : parse_table(path, request.reads_all, [&](std::string_view text) {
         return is_prose ? std::map<std::size_t, Tensor>{{wanted[0], lines_of(text)}}
                         : table_inputs(text, model.inputs, wanted, request.has_labels);
       })) {
    set.samples[index] = as_samples(Array::of(std::move(tensor)), model.inputs[index], true);
  }
  return set;
}

}  // namespace

Shape fitted_shape(Shape shape, const TensorSpec& spec) {
  if (!spec.dimensions || spec.dimensions->empty() || shape.size() == spec.dimensions->size()) return shape;
  const auto& dimensions = *spec.dimensions;
  // In front (one sample), after the samples' axis (a channel first), or at the end (a channel last).
  for (const std::size_t at : {std::size_t{0}, std::min<std::size_t>(1, shape.size()), shape.size()}) {
    Shape longer = shape;
    longer.insert(longer.begin() + static_cast<std::ptrdiff_t>(at),
                  dimensions.size() - std::min(shape.size(), dimensions.size()), 1);
    if (fits_after_axis_0(longer, dimensions)) return longer;
  }
  // Between ranks above 2 the order of the axes would be a guess.
  if (shape.empty() || std::min(shape.size(), dimensions.size()) > 2) return shape;
  Shape own{shape.front()};
  for (std::size_t axis = 1; axis < dimensions.size(); ++axis)
    own.push_back(dimensions[axis].size.value_or(0));
  return element_count(own) == element_count(shape) ? own : shape;
}

DataSet read_data_set(const fs::path& path, const DataRequest& request) {
  const ModelDescription& model = request.model;
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    auto arrays = open_arrays_if_any(path);
    return arrays.empty() ? read_table(path, request)
                          : DataSet{.samples = pair_arrays(std::move(arrays), path, request)};
  }
  if (const auto folders = glob(path / "test_data_set_*"); !folders.empty())
    return read_calls(folders, model);
  // A folder of samples may number them input_0.npy, input_1.npy and so on too.
  const bool is_call =
      !glob(path / "output_0.*").empty() ||
      (!glob(path / "input_0.*").empty() && glob(path / "input_*").size() <= model.inputs.size());
  return is_call ? read_calls({path}, model) : read_folder(path, request);
}

}  // namespace bakeoff
