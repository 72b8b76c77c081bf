// These functions open NumPy's .npy and .npz, IDX and ONNX's .pb. All but .npz may be gzipped.
#pragma once

#include <filesystem>

#include "inputs/formats/array.hpp"
#include "inputs/model/onnx.hpp"

namespace bakeoff {

/// Tells the formats apart by content, and returns no arrays for a file of another. Only .npz and .pb name
/// their arrays. Errors name the file, also those of later reads.
std::vector<Array> open_arrays_if_any(const std::filesystem::path& path);
std::vector<Array> open_arrays(const std::filesystem::path& path);

/// The file must hold exactly one.
Tensor read_array(const std::filesystem::path& path);
/// The same, except that a .pb file is read as `spec`'s kind of value.
NamedTensor read_value(const std::filesystem::path& path, const TensorSpec& spec);

}  // namespace bakeoff
