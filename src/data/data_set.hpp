// Reads what --data names, and pairs its tensors with the model's inputs.
#pragma once

#include <filesystem>
#include <map>

#include "model/description.hpp"

namespace bakeoff {

/// Answers are compared on at most this many samples.
inline constexpr std::size_t max_samples = 1024;

struct DataSet {
  std::map<std::size_t, Tensor> inputs;  ///< By the input's position in the model.
  bool one_call = false;                 ///< Otherwise the tensors hold samples along axis 0.
  std::optional<Tensors> expected;
};

/// An .npz keyed by input name, an .npy, a folder of .npy samples, or an ONNX `test_data_set_N` folder.
DataSet read_data_set(const std::filesystem::path& path, const ModelDescription& model);

/// Adds axes of size 1 that a file left out, such as the batch axis or a grey image's channel.
Tensor with_batch_axis(Tensor tensor, const TensorSpec& spec);

}  // namespace bakeoff
