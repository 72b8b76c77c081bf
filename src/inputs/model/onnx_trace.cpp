// What the graph does with its inputs' values, and where its outputs' values come from. Operators' inputs are
// numbered as in ONNX's operator documentation.
#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_set>

#include "inputs/model/onnx_graph.hpp"

namespace bakeoff {
namespace {

/// Larger inputs are data, even if they steer the graph as detections or masks do.
constexpr std::int64_t max_deciding_elements = 8;

bool is_any(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

/// Every value of that input reaches the output unchanged.
bool keeps_all(const OnnxNode& node, std::size_t slot) {
  return node.op == "Concat" ||
         (slot == 0 && is_any(node.op, {"Identity", "Cast", "CastLike", "Reshape", "Flatten", "Squeeze",
                                        "Unsqueeze", "Transpose", "Expand", "Tile"}));
}

bool only_moves(const OnnxNode& node, std::size_t slot) {
  return slot == 0 &&
         is_any(node.op, {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"});
}

bool keeps_some(const OnnxNode& node, std::size_t slot) {
  return keeps_all(node, slot) ||
         (slot == 0 && is_any(node.op, {"Slice", "Split", "Gather", "ArrayFeatureExtractor"}));
}

/// The arithmetic that graphs do on sizes and counts.
bool computes_with(const OnnxNode& node, std::size_t slot) {
  return keeps_some(node, slot) ||
         is_any(node.op,
                {"Add", "Sub", "Mul",  "Div",   "Mod",   "Neg",  "Abs",         "Floor",   "Ceil",
                 "Min", "Max", "Clip", "Where", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual",
                 "Not", "And", "Or"});
}

bool counts_with(const OnnxNode& node, std::size_t slot) {
  return computes_with(node, slot) ||
         (slot == 0 && is_any(node.op, {"ReduceMax", "ReduceProd", "ReduceSum"}));
}

std::string_view what_is_decided(const OnnxNode& node, std::size_t slot) {
  const std::string_view op = node.op;
  if (op == "Loop") return slot == 0 ? "a loop count" : "";
  if (is_any(op, {"LSTM", "GRU", "RNN"})) return slot == 4 ? "a sequence length" : "";
  if (op == "NonMaxSuppression") return slot == 2 ? "a number of boxes" : "";
  const bool second = is_any(op, {"Reshape", "Expand", "Tile", "Pad", "TopK", "Split", "SplitToSequence",
                                  "OneHot", "Squeeze", "Unsqueeze", "CenterCropPad", "AffineGrid"}) ||
                      op.starts_with("Reduce");
  const bool later = is_any(op, {"Slice", "Resize", "Upsample", "Col2Im"});
  const bool any = is_any(
      op, {"Range", "ConstantOfShape", "HannWindow", "HammingWindow", "BlackmanWindow", "MelWeightMatrix"});
  return any || (second && slot == 1) || (later && slot >= 1) ? "a shape"
         : op == "CumSum" && slot == 1                        ? "an axis"
                                                              : "";
}

bool quantises(const OnnxNode& node) {
  return node.op.starts_with("QLinear") || node.op.starts_with("DynamicQuantize") ||
         is_any(node.op, {"QuantizeLinear", "QGemm", "QAttention"});
}

bool is_small(const TensorSpec& spec) {
  if (!spec.dimensions) return !is_float(*spec.dtype);
  if (spec.dimensions->size() == 1 && !is_float(*spec.dtype))
    return spec.dimensions->front().size.value_or(1) <= 2 * static_cast<std::int64_t>(max_rank);
  double count = 1;
  for (const Dimension& dimension : *spec.dimensions)
    count *= dimension.size ? static_cast<double>(*dimension.size) : HUGE_VAL;
  return count <= max_deciding_elements;
}

class Tracer {
 public:
  Tracer(const OnnxGraph& graph, const ModelDescription& model) : graph_(graph), model_(model) {
    for (const OnnxNode& node : graph.nodes) {
      for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (!node.inputs[slot].empty()) readers_[node.inputs[slot]].emplace_back(&node, slot);
      }
      for (const auto output : node.outputs) writers_[output] = &node;
      note_choice(node);
      note_sigmoid(node);
    }
  }

  Usage usage(const TensorSpec& input) const {
    Usage usage;
    const auto shrink = [&](std::optional<std::int64_t>& rows, const OnnxNode& node, std::size_t slot) {
      if (const auto table = table_rows(node, slot); table.value_or(0) > 0)
        rows = std::min(rows.value_or(*table), *table);
    };
    follow(input.name, keeps_all,
           [&](const OnnxNode& node, std::size_t slot) { shrink(usage.binding_rows, node, slot); });
    follow(input.name, keeps_some, [&](const OnnxNode& node, std::size_t slot) {
      shrink(usage.table_rows, node, slot);
      if (!usage.categories) usage.categories = categories(node, slot, *input.dtype);
    });
    if (input.dtype == DType::boolean || input.dtype == DType::string || !is_small(input)) return usage;
    const bool whole = !is_float(*input.dtype);
    follow(input.name, whole ? counts_with : computes_with, [&](const OnnxNode& node, std::size_t slot) {
      if (usage.decides.empty())
        usage.decides = whole && node.op == "If" ? "which branch runs" : what_is_decided(node, slot);
    });
    // A value that is compared with a constant is a flag or a rate; any other category is data.
    if (usage.decides.empty() && usage.categories && usage.categories->size() == 1) usage.categories.reset();
    return usage;
  }

  Origin origin(const TensorSpec& output, bool is_quantised) const {
    Origin origin{.is_sigmoid = sigmoids_.contains(output.name)};
    if (const auto found = choosers_.find(output.name); found != choosers_.end()) {
      const OnnxNode& chooser = *found->second;
      origin.chosen_by = chooser.op;
      const bool is_its_indexes = chooser.op == "TopK" && source_of(output.name) == chooser.outputs.back();
      for (const TensorSpec& other : model_.outputs) {
        if (is_its_indexes && source_of(other.name) == chooser.outputs.front()) origin.scores = other.name;
      }
    }
    const OnnxNode* last = writer(source_of(output.name));
    if (!is_quantised || last == nullptr) return origin;
    if (quantises(*last) && !is_float(output.dtype.value_or(DType::float32))) origin.step = 1;
    if (const auto scale = last->op == "DequantizeLinear" ? constant(*last, 1) : std::nullopt;
        scale && is_float(scale->dtype)) {
      for (std::size_t i = 0; i < scale->size(); ++i)
        origin.step = std::max(origin.step, std::abs(scale->at(i)));
    }
    return origin;
  }

  /// Of whole numbers that are dequantised as they come in.
  std::optional<Quantisation> input_quantisation(const TensorSpec& input) const {
    std::vector<std::optional<Quantisation>> uses;
    follow(input.name, only_moves, [&](const OnnxNode& node, std::size_t slot) {
      if (only_moves(node, slot) || node.op == "Shape") return;
      const bool takes_scale = is_any(node.op, {"DequantizeLinear", "QLinearConv", "QLinearMatMul", "QGemm"});
      uses.push_back(takes_scale && slot == 0 ? quantisation_at(node, 1) : std::nullopt);
    });
    return !uses.empty() && std::ranges::count(uses, uses.front()) == std::ssize(uses) ? uses.front()
                                                                                       : std::nullopt;
  }

  /// Of whole numbers that go out as they were quantised.
  std::optional<Quantisation> output_quantisation(const TensorSpec& output) const {
    const OnnxNode* last =
        writer(back(output.name, [](const OnnxNode& node) { return only_moves(node, 0); }));
    if (last == nullptr || !quantises(*last) || is_float(output.dtype.value_or(DType::float32)))
      return std::nullopt;
    // The operators that compute in whole numbers all take their result's scale and zero point last, but for
    // a bias.
    const std::size_t slot = last->op == "QuantizeLinear" ? 1
                             : last->op == "QLinearConv"  ? 6
                                                          : last->inputs.size() - 2;
    return last->op == "QLinearConcat" ? quantisation_at(*last, 0) : quantisation_at(*last, slot);
  }

  /// The type of the stored weights that the node widens; empty if it widens none.
  std::string narrow_weights(const OnnxNode& node) const {
    if (is_any(node.op, {"MatMulNBits", "MatMulBnb4", "GatherBlockQuantized"})) return "int4";
    const auto weights = node.inputs.empty() ? graph_.constants.end() : graph_.constants.find(node.inputs[0]);
    if (weights == graph_.constants.end() || weights->second.shape.size() < 2) return "";
    const std::int64_t code = weights->second.element_type;
    if (node.op == "DequantizeLinear") return code == 21 || code == 22 ? "int4" : "int8";
    if (node.cast_to != static_cast<int>(DType::float32)) return "";
    const auto dtype = dtype_from_code(code);
    return dtype == DType::float16    ? "fp16"
           : dtype == DType::bfloat16 ? "bf16"
           : dtype == DType::int8     ? "int8"
                                      : "";
  }

  /// Whether the node works on something other than weights, and the graph goes on from its result.
  bool is_inner(const OnnxNode& node) const {
    return !node.inputs.empty() && !node.outputs.empty() && !graph_.constants.contains(node.inputs[0]) &&
           readers_.contains(node.outputs[0]);
  }

 private:
  using Visit = std::function<void(const OnnxNode& node, std::size_t slot)>;

  /// Visits every use of the value, and of what is made from it by nodes that `passes`.
  void follow(std::string_view name, bool (*passes)(const OnnxNode&, std::size_t), const Visit& visit) const {
    std::unordered_set<std::string_view> seen{name};
    for (std::vector<std::string_view> open{name}; !open.empty();) {
      const auto uses = readers_.find(open.back());
      open.pop_back();
      if (uses == readers_.end()) continue;
      for (const auto& [node, slot] : uses->second) {
        visit(*node, slot);
        for (const auto output : node->outputs) {
          if (passes(*node, slot) && seen.insert(output).second) open.push_back(output);
        }
      }
    }
  }

  const OnnxNode* writer(std::string_view name) const {
    const auto found = writers_.find(name);
    return found == writers_.end() ? nullptr : found->second;
  }

  /// Goes back through the nodes that `passes`. A damaged graph may have a cycle.
  template <typename Passes>
  std::string_view back(std::string_view name, Passes passes) const {
    for (int steps = 0; steps < 64; ++steps) {
      const OnnxNode* node = writer(name);
      if (node == nullptr || node->inputs.empty() || !passes(*node)) break;
      name = node->inputs[0];
    }
    return name;
  }

  std::string_view source_of(std::string_view name) const {
    return back(name, [](const OnnxNode& node) { return node.op != "Concat" && keeps_all(node, 0); });
  }

  std::optional<Tensor> constant(const OnnxNode& node, std::size_t slot) const {
    const auto found = slot < node.inputs.size() ? graph_.constants.find(source_of(node.inputs[slot]))
                                                 : graph_.constants.end();
    return found == graph_.constants.end() ? std::nullopt : found->second.values();
  }

  /// From a lone scale at `slot`, and the zero point that may follow it.
  std::optional<Quantisation> quantisation_at(const OnnxNode& node, std::size_t slot) const {
    const auto scale = constant(node, slot), zero = constant(node, slot + 1);
    const auto is_number = [](const Tensor& tensor) {
      return tensor.size() == 1 && tensor.dtype != DType::string;
    };
    if (!scale || !is_number(*scale) || !(scale->at(0) > 0) || (zero && !is_number(*zero)))
      return std::nullopt;
    return Quantisation{scale->at(0), zero ? zero->at(0) : 0};
  }

  std::optional<std::int64_t> size_along(std::string_view name, std::int64_t axis) const {
    name = back(name, [](const OnnxNode& node) {
      return is_any(node.op, {"Identity", "Cast", "QuantizeLinear", "DequantizeLinear"});
    });
    std::vector<Dimension> dimensions;
    if (const auto input = std::ranges::find(model_.inputs, name, &TensorSpec::name);
        input != model_.inputs.end())
      dimensions = input->dimensions.value_or(dimensions);
    if (const auto found = graph_.constants.find(name); found != graph_.constants.end()) {
      for (const std::int64_t size : found->second.shape) dimensions.push_back({size});
    }
    if (axis < -std::ssize(dimensions) || axis >= std::ssize(dimensions)) return std::nullopt;
    return dimensions[static_cast<std::size_t>(axis < 0 ? axis + std::ssize(dimensions) : axis)].size;
  }

  std::optional<std::int64_t> table_rows(const OnnxNode& node, std::size_t slot) const {
    if (slot == 1 && is_any(node.op, {"Gather", "GatherElements"}))
      return size_along(node.inputs[0], node.axis);
    if (slot < 2 && node.op == "EmbedLayerNormalization" && node.inputs.size() > 2 + 2 * slot)
      return size_along(node.inputs[2 + 2 * slot], 0);
    return std::nullopt;
  }

  std::optional<Tensor> categories(const OnnxNode& node, std::size_t slot, DType dtype) const {
    if (dtype == DType::string) {
      if (node.op == "Cast" && node.cast_to != static_cast<int>(DType::string))
        return Tensor::of_strings({4}, {"0", "1", "2", "3"});
    } else if (const auto depth = node.op == "OneHot" && slot == 0 ? constant(node, 1) : std::nullopt;
               depth && depth->size() == 1) {
      if (!(depth->at(0) >= 1 && depth->at(0) <= 1e6)) return std::nullopt;
      Tensor classes = Tensor::zeros(DType::int64, {static_cast<std::int64_t>(depth->at(0))});
      for (std::size_t i = 0; i < classes.size(); ++i) classes.set(i, static_cast<double>(i));
      return cast(classes, dtype);
    }
    auto values =
        node.op == "Equal" && slot < 2 && !is_float(dtype) ? constant(node, 1 - slot) : node.categories;
    return values && values->size() > 0 ? cast(*values, dtype) : std::nullopt;
  }

  /// Nodes come in topological order, so one pass marks all that depends on a choice.
  void note_choice(const OnnxNode& node) {
    const bool chooses = is_any(node.op, {"TopK", "NonMaxSuppression", "ArgMax", "ArgMin"});
    const OnnxNode* earlier = nullptr;
    for (const auto input : node.inputs) {
      if (const auto found = choosers_.find(input); found != choosers_.end() && node.op != "Shape")
        earlier = found->second;
    }
    for (const auto output : node.outputs) {
      const OnnxNode* chooser = chooses && output == node.outputs.back() ? &node : earlier;
      if (chooser != nullptr && !output.empty()) choosers_[output] = chooser;
    }
  }

  void note_sigmoid(const OnnxNode& node) {
    bool carries = node.op == "Sigmoid";
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
      carries = carries || (sigmoids_.contains(node.inputs[slot]) &&
                            (keeps_some(node, slot) || node.op.ends_with("uantizeLinear")));
    }
    if (carries) sigmoids_.insert(node.outputs.begin(), node.outputs.end());
  }

  std::unordered_set<std::string_view> sigmoids_;
  const OnnxGraph& graph_;
  const ModelDescription& model_;
  std::unordered_map<std::string_view, std::vector<std::pair<const OnnxNode*, std::size_t>>> readers_;
  std::unordered_map<std::string_view, const OnnxNode*> writers_, choosers_;
};

}  // namespace

void trace_values(const OnnxGraph& graph, ModelDescription& model) {
  const Tracer tracer(graph, model);
  for (const OnnxNode& node : graph.nodes) {
    model.is_quantised = model.is_quantised || (quantises(node) && tracer.is_inner(node));
    if (std::string weights = tracer.narrow_weights(node);
        !weights.empty() && !model.narrow_weights.starts_with("int"))
      model.narrow_weights = std::move(weights);
    const auto dtype = dtype_from_code(node.cast_to);
    if ((dtype == DType::bfloat16 || (dtype == DType::float16 && !model.inner_dtype)) &&
        tracer.is_inner(node))
      model.inner_dtype = dtype;
  }
  for (TensorSpec& input : model.inputs) {
    if (input.dtype) input.usage = tracer.usage(input);
    input.quantisation = tracer.input_quantisation(input);
    model.is_quantised = model.is_quantised || (input.quantisation && model.has_integer_weights());
  }
  for (TensorSpec& output : model.outputs) {
    output.origin = tracer.origin(output, model.is_quantised);
    output.quantisation = tracer.output_quantisation(output);
  }
}

}  // namespace bakeoff
