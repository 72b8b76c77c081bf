#include "worker/timing/model.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "bakeoff/adapter.hpp"
#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/core/stopwatch.hpp"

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
      originals_(specs_.size()),
      structures_(specs_.size()),
      pipeline_(std::move(pipeline)),
      spoils_inputs_(request.spoils_inputs) {
  for (const auto& spec : specs_) {
    inputs_.push_back({spec.name.c_str(), static_cast<std::int32_t>(spec.dtype), spec.shape.size(),
                       spec.shape.data(), nullptr});
    buffers_.push_back(allocate(element_count(spec.shape) * size_of(spec.dtype)));
  }
  std::vector<Shape> shapes = mapped(specs_, &InputSpec::shape);
  std::vector<BakeoffTensor> declared = inputs_;
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    for (const std::size_t axis : specs_[i].open_axes) shapes[i].at(axis) = -1;
    declared[i].shape = shapes[i].data();
  }
  std::vector<BakeoffSetting> options;
  for (const auto& [key, value] : request.options) options.push_back({key.c_str(), value.c_str()});
  const auto outputs = mapped(request.outputs, [&](const auto& name) { return name.c_str(); });

  const BakeoffLoad load{
      runtime,         request.artifact.c_str(), request.device.c_str(), request.precision.c_str(),
      request.threads, options.data(),           options.size(),         declared.data(),
      inputs_.size(),  outputs.data(),           outputs.size(),         request.concurrency};
  require(shared != nullptr ? adapter_.share(shared->model_, &model_) : adapter_.load(&load, &model_));
  if (!pipeline_) return;
  photo_input_ = request.pipeline.value().input;
  photo_bytes_ = element_count(specs_.at(photo_input_).shape) * size_of(specs_[photo_input_].dtype);
  if (!request.pipeline->task.empty()) answers_.emplace(parse_task_file(request.pipeline->task));
}

LoadedModel::Buffer LoadedModel::allocate(std::size_t bytes) {
  // Whole pages keep alignment alike between candidates, and leave room for kernels that overread.
  constexpr std::size_t page = 4096;
  Buffer buffer(std::aligned_alloc(page, (bytes / page + 2) * page), std::free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

InputSpec LoadedModel::as_sent(std::size_t input) const {
  return input == photo_input_ ? InputSpec{"", DType::string, {specs_[input].shape.front()}} : specs_[input];
}

std::vector<std::string> LoadedModel::stage_names() const {
  if (!pipeline_) return {};
  std::vector<std::string> names{"read", "decode", "preprocess", "inference"};
  if (head_ || answers_) names.emplace_back("postprocess");
  return names;
}

void LoadedModel::use_head(HeadRequest request, Decoder decoder) {
  head_ = std::move(request);
  decoder_ = std::move(decoder);
  laps_.clear();
}

std::vector<OutputView> LoadedModel::head_inputs() {
  const auto views = output_views();
  return mapped(head_->sources, [&](const HeadSource& source) {
    if (source.output >= views.size()) throw Error("an output that its head reads is missing");
    const BakeoffTensor& view = views[source.output];
    const auto dtype = dtype_from_code(view.dtype);
    if (!dtype || dtype == DType::string) throw Error("a detector's outputs must be numbers");
    return OutputView{static_cast<const std::byte*>(view.data),
                      *dtype,
                      Shape(view.shape, view.shape + view.rank),
                      {source.scale, source.zero_point}};
  });
}

std::vector<Boxes> LoadedModel::find_boxes(std::span<const OutputView> outputs,
                                           const Suppression& suppression) const {
  std::vector<Boxes> found;
  for (std::size_t sample = 0; sample < head_->batch; ++sample) {
    const auto own =
        mapped(outputs, [&](const OutputView& output) { return output.of_sample(sample, head_->batch); });
    found.push_back(suppressed(decoder_(own, suppression.min_score), suppression));
  }
  return found;
}

std::vector<Boxes> LoadedModel::boxes() {
  return head_ ? find_boxes(head_inputs(), head_->for_answers) : std::vector<Boxes>{};
}

/// Binding the inputs and finding the outputs are outside every lap, as they are outside the clock without a
/// pipeline.
void LoadedModel::run_from_files() {
  const StageSeconds before =
      pipeline_->prepare(files_, {static_cast<std::byte*>(buffers_[photo_input_].get()), photo_bytes_});
  require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
  const Stopwatch watch;
  run_and_wait();
  laps_.push_back({before.read, before.decode, before.preprocess, watch.seconds()});
  if (head_) {
    const std::vector<OutputView> outputs = head_inputs();
    const Stopwatch after;
    find_boxes(outputs, head_->for_timing);
    laps_.back().push_back(after.seconds());
  } else if (answers_) {
    const auto outputs = output_views();
    const Stopwatch after;
    for (std::size_t photo = 0; photo < files_.size(); ++photo)
      answers_->read(outputs, photo, files_.size(), pipeline_->photos.at(photo).size);
    laps_.back().push_back(after.seconds());
  }
}

StringMap LoadedModel::describe() {
  const BakeoffSetting* facts = nullptr;
  std::size_t count = 0;
  require(adapter_.describe(model_, &facts, &count));
  StringMap settings;
  for (const auto& fact : std::span(facts, count)) settings[fact.key] = fact.value;
  return settings;
}

/// Other shapes than the spec's open axes allow are left for the caller to refuse.
void LoadedModel::resize_input(std::size_t input, const Shape& shape) {
  InputSpec& spec = specs_[input];
  if (shape == spec.shape || shape.size() != spec.shape.size() || spec.open_axes.empty()) return;
  for (const std::size_t axis : spec.open_axes) spec.shape[axis] = shape[axis];
  replaced_.push_back(
      std::exchange(buffers_[input], allocate(element_count(spec.shape) * size_of(spec.dtype))));
}

void LoadedModel::set_inputs(const Tensors& inputs, TensorPlace placement) {
  bool fits = inputs.size() == specs_.size();
  for (std::size_t i = 0; fits && i < inputs.size(); ++i) {
    if (!pipeline_) resize_input(i, inputs[i].shape);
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
    if (adapter_.place == nullptr) throw Error("the adapter lists placements, and has no place()");
    require(adapter_.place(model_, static_cast<std::int32_t>(placement)));
  }
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const auto rest = std::span(joined.at(i).data).subspan(offsets[i]);
    const std::size_t bytes =
        i == photo_input_ ? leading_bytes(rest, as_sent(i)) : leading_bytes(rest, specs_[i]);
    offsets[i] += bytes;
    if (specs_[i].dtype == DType::string) replaced_.push_back(std::exchange(buffers_[i], allocate(bytes)));
    inputs_[i].structure = (structures_[i] = joined[i].structure).c_str();
    inputs_[i].data = buffers_[i].get();
    if (i == photo_input_) {
      files_ = Tensor{DType::string, {}, {rest.data(), rest.data() + bytes}}.strings();
    } else if (bytes > 0) {
      std::memcpy(inputs_[i].data, rest.data(), bytes);  // std::ranges::copy would go a byte at a time.
      if (spoils_inputs_) originals_[i].assign(rest.data(), rest.data() + bytes);
    }
  }
  laps_.clear();
  if (!pipeline_) require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
  replaced_.clear();
}

void LoadedModel::reset() {
  if (adapter_.version < 3 || adapter_.reset == nullptr)
    throw AdapterFault{BAKEOFF_UNSUPPORTED, "the adapter has no reset(), so it cannot generate text"};
  require(adapter_.reset(model_));
}

void LoadedModel::copy_originals() {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!originals_[i].empty()) std::memcpy(inputs_[i].data, originals_[i].data(), originals_[i].size());
  }
  if (!pipeline_) require(adapter_.set_inputs(model_, inputs_.data(), inputs_.size()));
}

std::span<const BakeoffTensor> LoadedModel::output_views() {
  const BakeoffTensor* views = nullptr;
  std::size_t count = 0;
  require(adapter_.outputs(model_, &views, &count));
  return {views, count};
}

Tensors LoadedModel::outputs() { return mapped(output_views(), copy_of); }

void LoadedModel::append_output(std::size_t index, Tensor& joined) {
  const auto views = output_views();
  if (index >= views.size()) throw Error("the output that is scored is missing");
  const Tensor output = copy_of(views[index]);
  joined.dtype = output.dtype;
  joined.shape.front() += static_cast<std::int64_t>(output.size());
  joined.append(output);
}

}  // namespace bakeoff
