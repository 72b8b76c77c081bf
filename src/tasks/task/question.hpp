// A question holds all that tells what a model's outputs mean.
#pragma once

#include "inputs/image/placement.hpp"
#include "inputs/workload/given.hpp"
#include "results/check/task_figures.hpp"

namespace bakeoff {

/// This is what the user has said about the task.
struct TaskRequest {
  std::optional<TaskKind> kind;
  std::optional<std::string> output;  ///< This output holds the answer.
  std::string decode;                 ///< It is a head's name or a script, or empty.
  std::string metric;                 ///< It is a script, or empty.
  std::string pooling;                ///< It makes one embedding from those of each token, or is empty.
  std::optional<double> min_score, nms_iou;
  std::optional<double> max_kl, min_agreement;

  bool has_decoder_script() const { return decode.ends_with(".py"); }
  bool says_anything() const {
    return kind || output || !decode.empty() || !metric.empty() || !pooling.empty() || min_score || nms_iou ||
           max_kl || min_agreement;
  }
};

/// Tasks keep the address of `given`, and of nothing else here.
struct TaskQuestion {
  const ModelDescription& model;
  const Given& given;
  const TaskRequest& request;
  std::vector<Shape> input_shapes;
  const Tensors& outputs;  ///< These are the reference's, for the first call.
  std::int64_t batch = 1;

  std::string name_of(std::size_t output) const;
  TensorSpec spec_of(std::size_t output) const {
    return output < model.outputs.size() ? model.outputs[output] : TensorSpec{};
  }
  /// Returns whether the output's name has one of the words in it.
  bool says(std::size_t output, std::initializer_list<const char*> words) const;

  /// Returns a sample's shape, or nothing if the output does not have the batch on its first axis.
  std::optional<Shape> sample_shape(std::size_t output) const;
  /// Returns how many real values a sample has, if they make one row as in [batch, 10, 1, 1], and else 0.
  std::size_t row_width(std::size_t output) const;
  /// Returns the first sample's values, in real numbers if the output is quantised.
  std::vector<double> first_values(std::size_t output) const;

  /// Returns the size of the input that takes pictures, if there is one.
  std::optional<Size> picture() const;
  /// These are the names of the classes, from the labels if those are bound, and else from the model.
  const std::vector<std::string>& class_names() const;
};

/// An output that is named for a dict's key is also found by that key. Throws InputError.
std::size_t output_named(const std::vector<std::string>& names, const std::string& name);

/// This knows where each sample's photo lies in the model's input. An array is its own photo.
class PhotoFrames {
 public:
  PhotoFrames(const Given& given, Size picture);

  Size size_of(std::size_t sample) const;
  Placement placement_of(std::size_t sample) const { return place(size_of(sample), settings_); }

 private:
  const Given* given_;
  Preprocessing settings_;
};

}  // namespace bakeoff
