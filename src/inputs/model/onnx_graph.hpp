// An OnnxGraph holds a graph's nodes and the headers of its weights. It points into the file's bytes.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "inputs/model/description.hpp"

namespace bakeoff {

struct OnnxNode {
  std::string_view op;
  std::vector<std::string_view> inputs, outputs;
  std::int64_t axis = 0;
  std::int64_t cast_to = 0;
  std::optional<Tensor> categories;  ///< An encoder from ai.onnx.ml has these.
};

struct OnnxConstant {
  Shape shape;
  std::string_view message;  ///< Its TensorProto.
  std::int64_t element_type = 0;

  /// Returns nothing if the constant is large, or stored in another file.
  std::optional<Tensor> values() const;
};

/// Subgraphs are merged in, since they refer to outer values by name.
struct OnnxGraph {
  std::vector<OnnxNode> nodes;
  std::unordered_map<std::string_view, OnnxConstant> constants;
  std::set<std::string_view> initializers;  ///< These are the outermost graph's.
  /// Each other file of weights, and where its last tensor ends.
  std::map<std::string_view, std::uint64_t> locations;
  Inventory inventory;
};

inline constexpr int max_graph_depth = 64;
inline constexpr std::size_t max_constant_bytes = 16 << 10;

/// Copies a ModelProto without the data of its large tensors, and calls `on_skip` after passing each.
std::string without_weights(std::string_view model, const std::function<void()>& on_skip);

/// The bytes are a GraphProto. Throws InputError past `max_graph_depth`, and protozero's exceptions.
OnnxGraph read_onnx_graph(std::string_view bytes);

/// Follows the graph to fill in each input's usage, each output's origin, and what the model computes in.
void trace_values(const OnnxGraph& graph, ModelDescription& model);

}  // namespace bakeoff
