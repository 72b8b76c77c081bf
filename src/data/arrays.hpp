// Tensor files: NumPy's .npy and .npz, and ONNX's .pb.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "model/onnx.hpp"

namespace bakeoff {

/// Files are read whole, so this bounds the driver's memory.
inline constexpr std::uint64_t max_data_bytes = 2ULL << 30;

/// Takes either byte order and either memory order. Never unpickles. Throws InputError.
Tensor parse_npy(std::string_view bytes);

/// Tells the three formats apart by content. An .npy's tensor has no name. Errors name the file.
std::vector<NamedTensor> read_arrays(const std::filesystem::path& path);
/// The file must hold exactly one.
Tensor read_array(const std::filesystem::path& path);

}  // namespace bakeoff
