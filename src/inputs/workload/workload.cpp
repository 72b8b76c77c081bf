#include "inputs/workload/workload.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/model/dimensions.hpp"
#include "inputs/workload/recipe.hpp"
#include "inputs/workload/states.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_workloads = 10'000;

/// A size to propose for an open dimension that is not the batch.
std::int64_t typical_size(const ModelDescription& model, const TensorSpec& spec, std::size_t axis,
                          std::int64_t batch) {
  const auto& dimensions = *spec.dimensions;
  const auto is_past = [](const std::string& name) { return name.starts_with("past"); };
  if (is_past(dimensions[axis].name)) return 128;
  // A decoder with a cache takes one new token at a time.
  if (dimensions[axis].name.starts_with("seq") && std::ranges::any_of(open_dimension_names(model), is_past))
    return 1;
  if (dimensions.size() >= 4) return axis == 1 && dimensions.back().size.value_or(5) > 4 ? 3 : 224;
  if (dimensions.size() == 3 && axis == 1 && dimensions[0].size > 1) return batch;  // A recurrent state.
  return is_float(*spec.dtype) && axis + 1 == dimensions.size() ? 512 : 128;
}

Dimension batch_dimension(const TensorSpec& spec) {
  return spec.dimensions && !spec.dimensions->empty() ? (*spec.dimensions)[spec.batch_axis] : Dimension{};
}

bool has_open_batch(const TensorSpec& spec) {
  if (spec.container != Container::tensor) return false;
  return !spec.dimensions || (!spec.dimensions->empty() && !batch_dimension(spec).size);
}

/// Nothing if a shape that the user typed has too few axes.
std::optional<std::int64_t> batch_in(const std::optional<Shape>& shape, const TensorSpec& spec) {
  return shape && spec.batch_axis < shape->size() ? std::optional((*shape)[spec.batch_axis]) : std::nullopt;
}

/// Works out one workload's shapes.
class Resolver {
 public:
  Resolver(const ModelDescription& model, const Given& given, std::optional<std::int64_t> batch,
           const DimensionSizes& dimensions)
      : model_(model),
        given_(given),
        asked_batch_(batch),
        sizes_(dimensions),
        workload_{.dimensions = dimensions} {}

  Workload resolve() {
    workload_.batch = batch();
    const auto has_calls = [](const GivenInput& input) { return !input.calls.empty(); };
    if (workload_.batch == 0 && std::ranges::any_of(model_.inputs, has_open_batch) &&
        std::ranges::none_of(given_.inputs, has_calls))
      throw InputError("the batch size must be a positive whole number, and --dim or --shape makes it 0");
    workload_.inputs.resize(model_.inputs.size());
    // First what the user's shapes and tensors fix, since that may settle other inputs' dimensions.
    std::vector<std::optional<Shape>> stated;
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      const TensorSpec& spec = model_.inputs[i];
      workload_.inputs[i] = {given_.inputs[i].dtype, {}, is_batched(i), spec.batch_axis};
      if (workload_.inputs[i].batched && spec.dimensions) bind(spec, spec.batch_axis, workload_.batch);
      stated.push_back(stated_shape(i));
    }
    for (std::size_t i = 0; i < model_.inputs.size(); ++i)
      workload_.inputs[i].shape = stated[i] ? *stated[i] : derived_shape(i);
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      if (!stated[i] && model_.inputs[i].dimensions) work_out_formulas(i);
      element_count(workload_.inputs[i].shape);
    }
    ask_for_what_is_missing();
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) name_open_axes(i);
    if (asked_batch_ && std::ranges::none_of(workload_.inputs, &WorkloadInput::batched) &&
        *asked_batch_ != fixed_batch()) {
      workload_.unsupported = fmt::format(
          "the model's batch size is fixed at {}; export it with a dynamic batch axis to race batch {}",
          fixed_batch(), *asked_batch_);
    }
    return workload_;
  }

 private:
  std::optional<Shape> own_shape(std::size_t index) const {
    const GivenInput& input = given_.inputs[index];
    return input.calls.empty() ? input.shape : input.calls.front().shape;
  }

  /// Whether --dim sizes an axis that only stands where a batch would, such as a second input's boxes.
  bool is_sized_apart(const TensorSpec& spec) const {
    auto leader = std::ranges::find_if(model_.inputs, names_batch, batch_dimension);
    if (leader == model_.inputs.end()) leader = std::ranges::find_if(model_.inputs, has_open_batch);
    const std::string name = batch_dimension(spec).name;
    return workload_.dimensions.contains(name) && name != batch_dimension(*leader).name;
  }

  bool is_batched(std::size_t index) const {
    const TensorSpec& spec = model_.inputs[index];
    const auto shape = own_shape(index);
    if (!has_open_batch(spec) || (shape && !batch_in(shape, spec))) return false;
    if (!spec.dimensions && given_.inputs[index].fill && !shape) return false;
    if (shape && !spec.usage.decides.empty()) return false;
    if (is_sized_apart(spec) && !given_.inputs[index].samples) return false;
    // Without --batch, a shape may give an open axis that is no batch a size of its own.
    return !shape || asked_batch_ || batch_in(shape, spec) == workload_.batch;
  }

  std::int64_t fixed_batch() const {
    for (const auto& input : workload_.inputs) {
      if (input.shape.size() > 1) return input.shape[input.batch_axis];
    }
    return 1;
  }

  std::int64_t batch() {
    if (asked_batch_) return *asked_batch_;
    std::optional<std::int64_t> fallback;
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      const TensorSpec& spec = model_.inputs[i];
      const auto shape = own_shape(i);
      if (!has_open_batch(spec) || (shape && !spec.usage.decides.empty()) || is_sized_apart(spec)) continue;
      if (const auto set = sizes_.find(batch_dimension(spec).name); set != sizes_.end()) return set->second;
      if (const auto stated = batch_in(shape, spec)) return *stated;
      if (spec.example && !fallback) fallback = batch_in(spec.example->shape, spec);
    }
    if (std::ranges::any_of(model_.inputs, has_open_batch)) {
      workload_.batch_assumed = !fallback;
      return fallback.value_or(1);
    }
    for (const auto& spec : model_.inputs) {
      if (spec.dimensions && spec.dimensions->size() > 1) return *batch_dimension(spec).size;
    }
    return 1;
  }

  void bind(const TensorSpec& spec, std::size_t axis, std::int64_t size) {
    const Dimension& dimension = (*spec.dimensions)[axis];
    if (dimension.size || dimension.name.empty()) return;
    const std::int64_t bound = sizes_.emplace(dimension.name, size).first->second;
    if (bound != size) {
      throw InputError("dimension \"{}\" is {} for input \"{}\" and {} elsewhere; it has one size",
                       dimension.name, size, spec.name, bound);
    }
  }

  std::optional<Shape> stated_shape(std::size_t index) {
    const TensorSpec& spec = model_.inputs[index];
    const GivenInput& input = given_.inputs[index];
    const bool batched = workload_.inputs[index].batched;
    std::optional<Shape> shape = input.shape;
    if (shape && batched) (*shape)[spec.batch_axis] = workload_.batch;

    if (!input.calls.empty() || input.samples) {
      Shape own = input.samples ? input.samples->shape : input.calls.front().shape;
      if (input.samples) {
        own.front() = batch_dimension(spec).size.value_or(batch_in(shape, spec).value_or(workload_.batch));
        if (spec.batch_axis < own.size()) own = with_axis_moved(own, 0, spec.batch_axis);
      }
      if (batched && batch_in(own, spec).value_or(workload_.batch) != workload_.batch) {
        throw InputError(
            "the values for \"{}\" are one call at batch {}, so batch {} cannot be raced; give samples with "
            "--data FILE.npz",
            spec.name, own[spec.batch_axis], workload_.batch);
      }
      if (shape && *shape != own) {
        throw InputError("--shape makes input \"{}\" {}, but its values are {}", spec.name,
                         format_shape(*shape), format_shape(own));
      }
      shape = own;
    }
    if (!shape) return shape;
    if (const auto conflict = shape_conflict(spec, *shape, model_.from_example); !conflict.empty())
      throw InputError("{}", conflict);
    for (std::size_t axis = 0; spec.dimensions && axis < shape->size(); ++axis)
      bind(spec, axis, (*shape)[axis]);
    return shape;
  }

  Shape derived_shape(std::size_t index) {
    const TensorSpec& spec = model_.inputs[index];
    if (!spec.dimensions && given_.inputs[index].fill) return {};
    if (!spec.dimensions) {
      if (spec.container == Container::tensor)
        lack(fmt::format("the model records no shape for input \"{}\"", spec.name),
             fmt::format("--shape {}=1x3x224x224", spec.name));
      return {};
    }
    std::vector<std::string> open;
    Shape shape;
    for (const auto& dimension : *spec.dimensions) {
      if (dimension.size) {
        shape.push_back(*dimension.size);
      } else if (shape.size() == spec.batch_axis && workload_.inputs[index].batched) {
        shape.push_back(workload_.batch);
      } else if (sizes_.contains(dimension.name)) {
        shape.push_back(sizes_[dimension.name]);
      } else if (is_formula(dimension.name)) {
        shape.push_back(1);  // Until the names in it have their sizes.
      } else if (spec.example) {
        if (!dimension.name.empty()) sizes_[dimension.name] = spec.example->shape[shape.size()];
        shape.push_back(spec.example->shape[shape.size()]);
      } else {
        shape.push_back(typical_size(model_, spec, shape.size(), workload_.batch));
        open.push_back(dimension.name.empty()
                           ? ""
                           : fmt::format("--dim {}={}", shell_word(dimension.name), shape.back()));
        if (!dimension.name.empty()) sizes_[dimension.name] = shape.back();
      }
    }
    if (contains(open, "")) open = {fmt::format("--shape {}={}", shell_word(spec.name), format_shape(shape))};
    if (!open.empty())
      lack(fmt::format("input \"{}\" {} has open dimensions", spec.name, format_dimensions(spec)),
           join(open, " "));
    return shape;
  }

  /// Axes without a name are taken for one where their place and size are the same.
  void name_open_axes(std::size_t index) {
    const TensorSpec& spec = model_.inputs[index];
    WorkloadInput& input = workload_.inputs[index];
    input.axes.resize(input.shape.size());
    if (!spec.usage.decides.empty() || spec.container != Container::tensor) return;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (input.batched && axis == input.batch_axis) {
        input.axes[axis] = batch_name;
      } else if (spec.dimensions && !spec.dimensions->at(axis).size) {
        const std::string& name = (*spec.dimensions)[axis].name;
        input.axes[axis] =
            name.empty() || name == batch_name ? fmt::format("axis{}_{}", axis, input.shape[axis]) : name;
      }
    }
  }

  bool is_formula(const std::string& name) const {
    DimensionSizes any;
    for (const std::string& each : open_dimension_names(model_)) any[each] = 1 << 12;
    return worked_out(name, any).has_value();
  }

  void work_out_formulas(std::size_t index) {
    const TensorSpec& spec = model_.inputs[index];
    for (std::size_t axis = 0; axis < spec.dimensions->size(); ++axis) {
      const std::string& name = (*spec.dimensions)[axis].name;
      if (!is_formula(name) || (axis == spec.batch_axis && workload_.inputs[index].batched)) continue;
      const auto size = worked_out(name, sizes_);
      if (!size) throw InputError("the sizes that are given leave dimension \"{}\" with none", name);
      if (workload_.dimensions.contains(name) && sizes_[name] != *size && lacking_.empty()) {
        throw InputError(
            "dimension \"{}\" works out to {}, and --dim makes it {}; leave that flag out, or use --shape "
            "for "
            "input \"{}\"",
            name, *size, sizes_[name], spec.name);
      }
      workload_.inputs[index].shape[axis] = sizes_.emplace(name, *size).first->second;
    }
  }

  void lack(std::string what, std::string flags) {
    lacking_.push_back(std::move(what));
    flags_to_type_.push_back(std::move(flags));
  }

  /// Everything at once, so that the user types one more command and not three.
  void ask_for_what_is_missing() {
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      const TensorSpec& spec = model_.inputs[i];
      const Recipe recipe(spec, given_.inputs[i].dtype);
      if (given_.inputs[i].has_values() || recipe.refusal().empty()) continue;
      lack(fmt::format("input \"{}\" {}, so its values cannot be made up", spec.name, recipe.refusal()),
           fmt::format("--input {}={}", shell_word(spec.name), recipe.suggestion()));
    }
    if (lacking_.empty()) return;
    const std::string stream = given_.stream ? "" : suggested_state_flags(model_);
    throw InputError("{}; give what your application uses, such as: {}{}", join(lacking_, "; "),
                     join(flags_to_type_, " "),
                     stream.empty() ? "" : "; or for a stream whose state is fed back: " + stream);
  }

  std::vector<std::string> lacking_, flags_to_type_;
  const ModelDescription& model_;
  const Given& given_;
  std::optional<std::int64_t> asked_batch_;
  DimensionSizes sizes_;
  Workload workload_;
};

}  // namespace

std::uint64_t Workload::input_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& input : inputs) bytes += element_count(input.shape) * size_of(input.dtype);
  return bytes;
}

std::string shape_conflict(const TensorSpec& spec, const Shape& shape, bool from_example) {
  const auto fits = [&](const Dimension& dimension, std::int64_t size) {
    return from_example || dimension.size.value_or(size) == size;
  };
  if (!spec.dimensions || std::ranges::equal(*spec.dimensions, shape, fits)) return "";
  return fmt::format("input \"{}\" has shape {}, which does not allow {}", spec.name, format_dimensions(spec),
                     format_shape(shape));
}

std::vector<Workload> plan_workloads(const ModelDescription& model, const Given& given) {
  std::vector<std::optional<std::int64_t>> batches(given.batches.begin(), given.batches.end());
  if (batches.empty()) batches.emplace_back();
  std::vector<DimensionSizes> combinations(1);
  for (const auto& dimension : given.dimensions) {
    if (combinations.size() * dimension.sizes.size() * batches.size() > max_workloads) {
      throw InputError("--batch and --dim make more than {} workloads", max_workloads);
    }
    std::vector<DimensionSizes> longer;
    for (const auto& combination : combinations) {
      for (const std::int64_t size : dimension.sizes) longer.emplace_back(combination)[dimension.name] = size;
    }
    combinations = std::move(longer);
  }
  std::vector<Workload> workloads;
  for (const auto& batch : batches) {
    for (const auto& combination : combinations)
      workloads.push_back(Resolver(model, given, batch, combination).resolve());
  }
  return workloads;
}

}  // namespace bakeoff
