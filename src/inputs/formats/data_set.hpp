// This file reads what --data names, and pairs the arrays with the model's inputs.
#pragma once

#include <filesystem>
#include <map>

#include "inputs/formats/array.hpp"
#include "inputs/model/description.hpp"

namespace bakeoff {

/// Answers are compared on at most this many samples.
inline constexpr std::size_t max_samples = 1024;

/// Maps are by the input's position in the model. It has either samples or whole calls.
struct DataSet {
  /// They lie along axis 0. One of rank 0 is the same for every sample.
  std::map<std::size_t, Array> samples;
  std::vector<std::string> files;             ///< If each sample is a file, their paths within the folder.
  std::vector<std::filesystem::path> opened;  ///< The files that it took from a folder.
  std::vector<Tensors> calls;
  std::vector<Tensors> expected;  ///< Either every call has them or none has.
};

struct DataRequest {
  const ModelDescription& model;
  std::vector<std::size_t> wanted;  ///< The inputs that a table must have.
  bool reads_all = false;           ///< Without this, the reading may stop after `max_samples`.
  bool has_labels = false;          ///< A table's column holds them, and so is no input.
  /// Where the model's batch is not axis 0, and an array could be laid out as the model's input or with its
  /// samples first, it is taken to be the latter.
  bool prefers_samples_first = false;
};

/// A file of arrays, a table, a folder of sample files or of a folder for each class, an ONNX
/// `test_data_set_N` folder, or a folder of those.
DataSet read_data_set(const std::filesystem::path& path, const DataRequest& request);

/// Adds axes of size 1 that a file left out, such as the batch axis or a grey image's channel; or flattens or
/// unflattens each sample, where the model takes as many values.
Shape fitted_shape(Shape shape, const TensorSpec& spec);

}  // namespace bakeoff
