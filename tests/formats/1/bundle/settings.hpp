// The values of settings.json.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace settings {

struct Port {
  std::string name;
  std::string dtype;  // As NumPy names it.
  std::vector<int64_t> shape;
};

inline const std::string model = "model/model.onnx";
inline const std::string precision = "fp32";
inline constexpr int threads = 1;
inline constexpr int concurrency = 1;
inline const std::map<std::string, std::string> options = {{"call", "bound"},
    {"optimize", "all"},
    {"provider", "cuda"},
    {"session.dynamic_block_base", ""},
    {"session.intra_op.allow_spinning", ""},
    {"session.set_denormal_as_zero", ""}};
inline const std::vector<Port> inputs = {{"x", "float32", {1, 4}}};
inline const std::vector<Port> outputs = {{"y", "float32", {1, 3}}};
inline constexpr int calls = 3;
inline constexpr double tolerance = 0.0001;
inline constexpr double abs_tolerance = 0;

}  // namespace settings

// The elements of each input or output, dense and row-major.
using Buffers = std::vector<std::vector<char>>;
