#include "worker/model.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "bakeoff/adapter.hpp"
#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace bakeoff {
namespace {

/// Of one tensor of this spec at the start of `data`.
std::size_t leading_bytes(std::span<const std::byte> data, const InputSpec& spec) {
  std::size_t bytes = element_count(spec.shape) * size_of(spec.dtype);
  if (spec.dtype == DType::string) {
    for (std::size_t left = std::exchange(bytes, 0); left > 0; ++bytes)
      left -= bytes >= data.size() || data[bytes] == std::byte{} ? 1 : 0;
  }
  if (bytes > data.size()) throw Error("the inputs are not those that the model was loaded for");
  return bytes;
}

Tensor copy_of(const BakeoffTensor& view) {
  const auto dtype = dtype_from_code(view.dtype);
  if (!dtype)
    throw AdapterFault{BAKEOFF_UNSUPPORTED, fmt::format("an output has ONNX element type {}", view.dtype)};
  const Shape shape(view.shape, view.shape + view.rank);
  element_count(shape);  // Refuses an impossible one.
  const auto* data = static_cast<const std::byte*>(view.data);
  return {*dtype,
          shape,
          {data, data + adapter::View{"", view.dtype, shape, view.data}.bytes()},
          view.structure == nullptr ? "" : view.structure};
}

}  // namespace

LoadedModel::LoadedModel(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request,
                         std::unique_ptr<Pipeline> pipeline, const LoadedModel* shared)
    : adapter_(adapter),
      specs_(request.inputs),
      structures_(specs_.size()),
      pipeline_(std::move(pipeline)),
      spoils_inputs_(request.spoils_inputs) {
  for (const auto& spec : specs_) {
    inputs_.push_back({spec.name.c_str(), static_cast<std::int32_t>(spec.dtype), spec.shape.size(),
                       spec.shape.data(), nullptr});
    buffers_.push_back(allocate(element_count(spec.shape) * size_of(spec.dtype)));
  }
  std::vector<BakeoffSetting> options;
  for (const auto& [key, value] : request.options) options.push_back({key.c_str(), value.c_str()});
  std::vector<const char*> outputs;
  outputs.reserve(request.outputs.size());
  for (const auto& name : request.outputs) outputs.push_back(name.c_str());

  const BakeoffLoad load{
      runtime,         request.artifact.c_str(), request.device.c_str(), request.precision.c_str(),
      request.threads, options.data(),           options.size(),         inputs_.data(),
      inputs_.size(),  outputs.data(),           outputs.size(),         request.concurrency};
  require(shared != nullptr ? adapter_.share(shared->model_, &model_) : adapter_.load(&load, &model_));
  if (!pipeline_) return;
  photo_input_ = request.pipeline.value().input;
  photo_bytes_ = element_count(specs_.at(photo_input_).shape) * size_of(specs_[photo_input_].dtype);
}

LoadedModel::Buffer LoadedModel::allocate(std::size_t bytes) {
  // Whole pages, so that alignment cannot differ between candidates, and room for kernels that read past the
  // end.
  constexpr std::size_t page = 4096;
  Buffer buffer(std::aligned_alloc(page, (bytes / page + 2) * page), std::free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

InputSpec LoadedModel::as_sent(std::size_t input) const {
  return input == photo_input_ ? InputSpec{"", DType::string, {specs_[input].shape.front()}} : specs_[input];
}

/// Binding is outside every lap, as it is outside the clock without a pipeline.
void LoadedModel::run_from_files() {
  const StageSeconds before =
      pipeline_->prepare(files_, {static_cast<std::byte*>(buffers_[photo_input_].get()), photo_bytes_});
  require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
  const Stopwatch watch;
  run_and_wait();
  laps_.push_back({before.read, before.decode, before.preprocess, watch.seconds()});
}

Settings LoadedModel::describe() {
  const BakeoffSetting* facts = nullptr;
  std::size_t count = 0;
  require(adapter_.describe(model_, &facts, &count));
  Settings settings;
  for (const auto& fact : std::span(facts, count)) settings[fact.key] = fact.value;
  return settings;
}

void LoadedModel::set_inputs(const Tensors& inputs, TensorPlace placement) {
  bool fits = inputs.size() == specs_.size();
  for (std::size_t i = 0; fits && i < inputs.size(); ++i) {
    const InputSpec spec = as_sent(i);
    fits = inputs[i].dtype == spec.dtype && inputs[i].shape == spec.shape;
  }
  if (!fits) throw Error("the inputs are not those that the model was loaded for");
  std::vector<std::size_t> offsets(inputs.size());
  take_inputs(inputs, offsets, placement);
}

void LoadedModel::take_inputs(const Tensors& joined, std::vector<std::size_t>& offsets,
                              TensorPlace placement) {
  if (std::exchange(placement_, placement) != placement) {
    if (adapter_.version < 2 || adapter_.place == nullptr)
      throw Error("the adapter lists placements, and has no place()");
    require(adapter_.place(model_, static_cast<std::int32_t>(placement)));
  }
  std::vector<Buffer> replaced;  // The adapter may use them until it has the new ones.
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const auto rest = std::span(joined.at(i).data).subspan(offsets[i]);
    const std::size_t bytes =
        i == photo_input_ ? leading_bytes(rest, as_sent(i)) : leading_bytes(rest, specs_[i]);
    offsets[i] += bytes;
    if (specs_[i].dtype == DType::string) replaced.push_back(std::exchange(buffers_[i], allocate(bytes)));
    inputs_[i].structure = (structures_[i] = joined[i].structure).c_str();
    inputs_[i].data = buffers_[i].get();
    if (i == photo_input_) {
      files_ = Tensor{DType::string, {}, {rest.data(), rest.data() + bytes}}.strings();
    } else if (bytes > 0) {
      std::memcpy(inputs_[i].data, rest.data(), bytes);  // std::ranges::copy would go a byte at a time.
    }
  }
  laps_.clear();
  if (!pipeline_) require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
}

std::span<const BakeoffTensor> LoadedModel::output_views() {
  const BakeoffTensor* views = nullptr;
  std::size_t count = 0;
  require(adapter_.outputs(model_, &views, &count));
  return {views, count};
}

Tensors LoadedModel::outputs() {
  Tensors tensors;
  for (const auto& view : output_views()) tensors.push_back(copy_of(view));
  return tensors;
}

void LoadedModel::append_output(std::size_t index, Tensor& joined) {
  const auto views = output_views();
  if (index >= views.size()) throw Error("the output that is scored is missing");
  const Tensor output = copy_of(views[index]);
  joined.dtype = output.dtype;
  joined.shape.front() += static_cast<std::int64_t>(output.size());
  joined.append(output);
}

}  // namespace bakeoff
