#include "data/workload.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/recipe.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_workloads = 10'000;

using Sizes = std::map<std::string, std::int64_t>;

/// A size to propose for an open dimension that is not the batch.
std::int64_t typical_size(const TensorSpec& spec, std::size_t axis, std::int64_t batch) {
  const auto& dimensions = *spec.dimensions;
  if (dimensions.size() >= 4) return axis == 1 && dimensions.back().size.value_or(5) > 4 ? 3 : 224;
  if (dimensions.size() == 3 && axis == 1 && dimensions[0].size > 1) return batch;  // A recurrent state.
  return is_float(*spec.dtype) && axis + 1 == dimensions.size() ? 512 : 128;
}

bool has_open_axis_0(const TensorSpec& spec) {
  if (spec.container != Container::tensor) return false;
  return !spec.dimensions || (!spec.dimensions->empty() && !spec.dimensions->front().size);
}

/// Works out one workload's shapes.
class Resolver {
 public:
  Resolver(const ModelDescription& model, const Given& given, std::optional<std::int64_t> batch,
           const Sizes& dimensions)
      : model_(model),
        given_(given),
        asked_batch_(batch),
        sizes_(dimensions),
        workload_{.dimensions = dimensions} {}

  Workload resolve() {
    workload_.batch = batch();
    workload_.inputs.resize(model_.inputs.size());
    // First what the user's shapes and tensors fix, since that may settle other inputs' dimensions.
    std::vector<std::optional<Shape>> stated;
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      const TensorSpec& spec = model_.inputs[i];
      workload_.inputs[i].batched = is_batched(i);
      if (workload_.inputs[i].batched && spec.dimensions) bind(spec, 0, workload_.batch);
      stated.push_back(stated_shape(i));
    }
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      workload_.inputs[i].dtype = given_.inputs[i].dtype;
      workload_.inputs[i].shape = stated[i] ? *stated[i] : derived_shape(i);
      element_count(workload_.inputs[i].shape);
    }
    ask_for_what_is_missing();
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

  bool is_batched(std::size_t index) const {
    const TensorSpec& spec = model_.inputs[index];
    const auto shape = own_shape(index);
    if (!has_open_axis_0(spec) || (shape && shape->empty())) return false;
    if (!spec.dimensions && given_.inputs[index].fill && !shape) return false;
    if (shape && !spec.usage.decides.empty()) return false;
    // Without --batch, a shape may give an open axis 0 that is no batch a size of its own.
    return !shape || asked_batch_ || shape->front() == workload_.batch;
  }

  std::int64_t fixed_batch() const {
    for (const auto& input : workload_.inputs) {
      if (input.shape.size() > 1) return input.shape.front();
    }
    return 1;
  }

  std::int64_t batch() {
    if (asked_batch_) return *asked_batch_;
    std::optional<std::int64_t> fallback;
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      const TensorSpec& spec = model_.inputs[i];
      const auto shape = own_shape(i);
      if (!has_open_axis_0(spec) || (shape && !spec.usage.decides.empty())) continue;
      if (spec.dimensions && sizes_.contains(spec.dimensions->front().name))
        return sizes_[spec.dimensions->front().name];
      if (shape && !shape->empty()) return shape->front();
      if (spec.example && !fallback) fallback = spec.example->shape.front();
    }
    if (std::ranges::any_of(model_.inputs, has_open_axis_0)) {
      workload_.batch_assumed = !fallback;
      return fallback.value_or(1);
    }
    for (const auto& spec : model_.inputs) {
      if (spec.dimensions && spec.dimensions->size() > 1) return *spec.dimensions->front().size;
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
    if (shape && batched) shape->front() = workload_.batch;

    if (!input.calls.empty() || input.samples) {
      Shape own = input.samples ? input.samples->shape : input.calls.front().shape;
      if (input.samples && !has_open_axis_0(spec) && !spec.dimensions->empty())
        own.front() = *spec.dimensions->front().size;
      if (input.samples && has_open_axis_0(spec)) own.front() = shape ? shape->front() : workload_.batch;
      if (batched && own.front() != workload_.batch) {
        throw InputError(
            "the values for \"{}\" are one call at batch {}, so batch {} cannot be raced; give samples with "
            "--data FILE.npz",
            spec.name, own.front(), workload_.batch);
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
      } else if (shape.empty()) {
        shape.push_back(workload_.batch);
      } else if (sizes_.contains(dimension.name)) {
        shape.push_back(sizes_[dimension.name]);
      } else if (spec.example) {
        shape.push_back(spec.example->shape[shape.size()]);
      } else {
        shape.push_back(typical_size(spec, shape.size(), workload_.batch));
        open.push_back(dimension.name.empty()
                           ? ""
                           : fmt::format("--dim {}={}", shell_word(dimension.name), shape.back()));
        if (!dimension.name.empty()) sizes_[dimension.name] = shape.back();
      }
    }
    if (std::ranges::count(open, "") > 0)
      open = {fmt::format("--shape {}={}", shell_word(spec.name), format_shape(shape))};
    if (!open.empty())
      lack(fmt::format("input \"{}\" {} has open dimensions", spec.name, format_dimensions(spec)),
           join(open, " "));
    return shape;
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
    if (!lacking_.empty())
      throw InputError("{}; give what your application uses, such as: {}", join(lacking_, "; "),
                       join(flags_to_type_, " "));
  }

  std::vector<std::string> lacking_, flags_to_type_;
  const ModelDescription& model_;
  const Given& given_;
  std::optional<std::int64_t> asked_batch_;
  Sizes sizes_;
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
  std::vector<Sizes> combinations(1);
  for (const auto& dimension : given.dimensions) {
    if (combinations.size() * dimension.sizes.size() * batches.size() > max_workloads) {
      throw InputError("--batch and --dim make more than {} workloads", max_workloads);
    }
    std::vector<Sizes> longer;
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
