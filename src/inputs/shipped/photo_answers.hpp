// PhotoAnswers turns a photo model's outputs into what an application wants. Workers time it, and bundles
// carry it.
#pragma once

#include "bakeoff/adapter.h"
#include "inputs/shipped/task_file.hpp"

namespace bakeoff {

/// include/bakeoff/photos.h says what each task puts here.
struct PhotoAnswer {
  std::vector<float> values;
  std::vector<std::int32_t> mask;
};

class PhotoAnswers {
 public:
  /// Throws InputError if the task's preprocessing is wrong.
  explicit PhotoAnswers(TaskFile file);

  /// `outputs` are those of `batch` photos, and `size` is that of the one at `photo`. Throws Error if they do
  /// not fit the task, or if an answer would hold a value that is no number.
  PhotoAnswer read(std::span<const BakeoffTensor> outputs, std::size_t photo, std::size_t batch,
                   Size size) const;

  const TaskFile task;
  const Preprocessing preprocessing;

 private:
  std::vector<float> boxes(std::span<const OutputView> outputs, Size size) const;
  std::vector<std::int32_t> mask(const OutputView& output, Size size) const;
  std::vector<float> probabilities(std::vector<float> scores) const;
  std::vector<float> embedding(const std::vector<float>& rows) const;
};

}  // namespace bakeoff
