#include "worker/model.hpp"

#include <algorithm>

#include "bakeoff/adapter.hpp"
#include "core/error.hpp"

namespace bakeoff {

LoadedModel::LoadedModel(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request)
    : adapter_(adapter), specs_(request.inputs), structures_(specs_.size()) {
  for (const auto& spec : specs_) {
    inputs_.push_back({spec.name.c_str(), static_cast<std::int32_t>(spec.dtype), spec.shape.size(),
                       spec.shape.data(), nullptr});
    buffers_.push_back(allocate(element_count(spec.shape) * size_of(spec.dtype)));
  }
  std::vector<BakeoffSetting> options;
  for (const auto& [key, value] : request.options) options.push_back({key.c_str(), value.c_str()});
  std::vector<const char*> outputs;
  for (const auto& name : request.outputs) outputs.push_back(name.c_str());

  const BakeoffLoad load{
      runtime,         request.artifact.c_str(), request.device.c_str(), request.precision.c_str(),
      request.threads, options.data(),           options.size(),         inputs_.data(),
      inputs_.size(),  outputs.data(),           outputs.size()};
  require(adapter_.load(&load, &model_));
}

LoadedModel::Buffer LoadedModel::allocate(std::size_t bytes) {
  // Whole pages, so that alignment cannot differ between candidates, and room for kernels that read past the
  // end.
  constexpr std::size_t page = 4096;
  Buffer buffer(std::aligned_alloc(page, (bytes / page + 2) * page), std::free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

Settings LoadedModel::describe() {
  const BakeoffSetting* facts = nullptr;
  std::size_t count = 0;
  require(adapter_.describe(model_, &facts, &count));
  Settings settings;
  for (const auto& fact : std::span(facts, count)) settings[fact.key] = fact.value;
  return settings;
}

void LoadedModel::set_inputs(const Tensors& inputs) {
  const auto fits = [](const Tensor& tensor, const InputSpec& spec) {
    return tensor.dtype == spec.dtype && tensor.shape == spec.shape;
  };
  if (!std::ranges::equal(inputs, specs_, fits))
    throw Error("the inputs are not those that the model was loaded for");
  std::vector<Buffer> replaced;  // The adapter may use them until it has the new ones.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].dtype == DType::string)
      replaced.push_back(std::exchange(buffers_[i], allocate(inputs[i].data.size())));
    inputs_[i].structure = (structures_[i] = inputs[i].structure).c_str();
    inputs_[i].data = buffers_[i].get();
    std::ranges::copy(inputs[i].data, static_cast<std::byte*>(inputs_[i].data));
  }
  require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
}

Tensors LoadedModel::outputs() {
  const BakeoffTensor* views = nullptr;
  std::size_t count = 0;
  require(adapter_.outputs(model_, &views, &count));
  Tensors tensors;
  for (const auto& view : std::span(views, count)) {
    const auto dtype = dtype_from_code(view.dtype);
    if (!dtype)
      throw AdapterFault{BAKEOFF_UNSUPPORTED, fmt::format("an output has ONNX element type {}", view.dtype)};
    const Shape shape(view.shape, view.shape + view.rank);
    element_count(shape);  // Refuses an impossible one.
    const auto* data = static_cast<const std::byte*>(view.data);
    tensors.push_back({*dtype,
                       shape,
                       {data, data + adapter::View{"", view.dtype, shape, view.data}.bytes()},
                       view.structure == nullptr ? "" : view.structure});
  }
  return tensors;
}

}  // namespace bakeoff
