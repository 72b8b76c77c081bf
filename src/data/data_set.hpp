// Reads what --data names, and pairs the arrays with the model's inputs.
#pragma once

#include <filesystem>
#include <map>

#include "data/array.hpp"
#include "model/description.hpp"

namespace bakeoff {

/// Answers are compared on at most this many samples.
inline constexpr std::size_t max_samples = 1024;

/// Maps are by the input's position in the model. It has either samples or whole calls.
struct DataSet {
  std::map<std::size_t, Array> samples;  ///< Along axis 0. One of rank 0 is the same for every sample.
  std::vector<std::string> files;        ///< If each sample is a file, their paths within the folder.
  std::vector<Tensors> calls;
  std::vector<Tensors> expected;  ///< For each call, or for none.
};

/// A file of arrays, a table, a folder of sample files or of a folder for each class, an ONNX
/// `test_data_set_N` folder, or a folder of those. A table must have the inputs in `wanted`. Unless
/// `all_samples`, the reading may stop after `max_samples`.
DataSet read_data_set(const std::filesystem::path& path, const ModelDescription& model,
                      const std::vector<std::size_t>& wanted, bool all_samples);

/// Adds axes of size 1 that a file left out, such as the batch axis or a grey image's channel; or flattens or
/// unflattens each sample, where the model takes as many values.
Shape fitted_shape(Shape shape, const TensorSpec& spec);

}  // namespace bakeoff
