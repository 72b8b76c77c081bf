// This file implements include/bakeoff/photos.h.
#include "bakeoff/photos.h"

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/os/files.hpp"
#include "inputs/image/pipeline.hpp"
#include "inputs/shipped/photo_answers.hpp"

struct BakeoffPhotoTask {
  bakeoff::PhotoAnswers answers;
  bakeoff::FusedPipeline pipeline;
  std::vector<bakeoff::PhotoSource> photos;
  bakeoff::Tensors inputs;
  std::vector<BakeoffTensor> input_views;
  bakeoff::PhotoAnswer answer;
  BakeoffAnswer answer_view{};
};

namespace bakeoff {
namespace {

std::string& last_photo_error() {
  static thread_local std::string message;
  return message;
}

/// No exception crosses the interface.
template <typename Action>
auto or_null(Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception& error) {
    last_photo_error() = error.what();
    return nullptr;
  }
}

/// An input keeps its buffer from one batch to the next of its size, since fresh pages are slow.
void shape_input(const TaskInput& input, std::size_t batch, Tensor& tensor) {
  Shape shape = input.shape;
  if (input.batch_axis) shape.at(*input.batch_axis) = static_cast<std::int64_t>(batch);
  if (tensor.shape != shape || tensor.data.empty())
    tensor = Tensor::zeros(dtype_from_name(input.dtype).value(), shape);
  for (std::size_t index = 0; !input.values.empty() && index < tensor.size(); ++index)
    tensor.set(index, input.values[index % input.values.size()]);
}

const BakeoffTensor* prepare_photos(BakeoffPhotoTask& self, std::span<BakeoffPhoto> photos) {
  if (photos.empty()) throw InputError("a batch needs at least one photo");
  const TaskFile& task = self.answers.task;
  self.photos.clear();
  auto sources = mapped(photos, [](const BakeoffPhoto& photo) {
    return PhotoSource{photo.path == nullptr ? "" : photo.path,
                       {static_cast<const char*>(photo.data), photo.size},
                       photo.stride,
                       {photo.width, photo.height}};
  });
  self.inputs.resize(task.inputs.size());
  for (std::size_t place = 0; place < task.inputs.size(); ++place)
    shape_input(task.inputs[place], photos.size(), self.inputs[place]);
  Tensor& pixels = self.inputs.at(task.input_for("pixels"));
  if (pixels.shape != self.answers.preprocessing.shape(photos.size()) ||
      pixels.dtype != self.answers.preprocessing.dtype)
    throw InputError("the task's preprocessing does not give the input that it lists");
  self.pipeline.prepare_sources(sources, pixels.data);

  std::vector<double> sides;
  for (std::size_t photo = 0; photo < photos.size(); ++photo) {
    const double width = photos[photo].width = sources[photo].size.width;
    const double height = photos[photo].height = sources[photo].size.height;
    append(sides,
           self.answers.preprocessing.swaps_size ? std::array{width, height} : std::array{height, width});
  }
  if (const std::size_t place = task.input_for("size"); place < self.inputs.size()) {
    for (std::size_t index = 0; index < self.inputs[place].size(); ++index)
      self.inputs[place].set(index, sides.at(index));
  }
  self.photos = std::move(sources);
  self.input_views = mapped(self.inputs, [](Tensor& input) {
    return BakeoffTensor{"", static_cast<std::int32_t>(input.dtype), input.shape.size(), input.shape.data(),
                         input.data.data()};
  });
  return self.input_views.data();
}

}  // namespace
}  // namespace bakeoff

const char* bakeoff_photos_error() { return bakeoff::last_photo_error().c_str(); }

BakeoffPhotoTask* bakeoff_photos_open(const char* task_file, int32_t threads) {
  return bakeoff::or_null([&] {
    const bakeoff::PhotoAnswers answers(bakeoff::parse_task_file(bakeoff::MappedFile(task_file).text()));
    return new BakeoffPhotoTask{answers,
                                {answers.preprocessing, bakeoff::Decoding::window, std::max(threads, 1)}};
  });
}

void bakeoff_photos_close(BakeoffPhotoTask* task) { delete task; }

const BakeoffTensor* bakeoff_photos_prepare(BakeoffPhotoTask* task, BakeoffPhoto* photos, size_t count) {
  return bakeoff::or_null([&] { return bakeoff::prepare_photos(*task, {photos, count}); });
}

const BakeoffAnswer* bakeoff_photos_answer(BakeoffPhotoTask* task, const BakeoffTensor* outputs, size_t count,
                                           size_t photo) {
  return bakeoff::or_null([&] {
    if (photo >= task->photos.size()) throw bakeoff::InputError("no photo {} was prepared", photo);
    const auto& answer = task->answer =
        task->answers.read({outputs, count}, photo, task->photos.size(), task->photos[photo].size);
    task->answer_view = {task->answers.task.task.c_str(), answer.values.data(), answer.values.size(),
                         answer.mask.empty() ? nullptr : answer.mask.data()};
    return &task->answer_view;
  });
}

const char* bakeoff_photos_class_name(const BakeoffPhotoTask* task, int32_t number) {
  const auto& names = task->answers.task.class_names;
  return number >= 0 && number < std::ssize(names) ? names[static_cast<std::size_t>(number)].c_str() : "";
}
