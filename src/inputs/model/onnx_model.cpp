// Field numbers are those of onnx/onnx.proto.
#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/model/dimensions.hpp"
#include "inputs/model/listed_names.hpp"
#include "inputs/model/onnx.hpp"
#include "inputs/model/onnx_graph.hpp"
#include "inputs/model/wire.hpp"

namespace bakeoff {
namespace {

using protozero::pbf_reader;

/// Exporters give these names to dimensions that have nothing to do with each other.
bool is_placeholder(const std::string& name) {
  return name == "?" || name == "None" || name == "-1" || name == "*";
}

Dimension parse_dimension(pbf_reader message) {
  Dimension dimension;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number_field(1): dimension.size = message.get_int64(); break;
      case bytes_field(2): dimension.name = message.get_string(); break;
      default: message.skip();
    }
  }
  if (dimension.size.value_or(0) < 0) dimension.size.reset();
  if (is_placeholder(dimension.name)) dimension.name.clear();
  return dimension;
}

void parse_tensor_type(pbf_reader message, TensorSpec& spec) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number_field(1): {
        const std::int64_t code = message.get_int64();
        spec.dtype = dtype_from_code(code);
        spec.kind =
            spec.dtype ? std::string(name_of(*spec.dtype)) : fmt::format("ONNX element type {}", code);
        break;
      }
      case bytes_field(2): {
        auto& dimensions = spec.dimensions.emplace();
        for (pbf_reader shape = message.get_message(); next_message(shape, 1);) {
          if (dimensions.size() == max_rank)
            throw InputError("a tensor has more than {} dimensions", max_rank);
          dimensions.push_back(parse_dimension(shape.get_message()));
        }
        break;
      }
      default: message.skip();
    }
  }
}

void parse_type(pbf_reader type, TensorSpec& spec, int depth) {
  if (depth > max_graph_depth) throw InputError("a type is nested more than {} deep", max_graph_depth);
  const auto parse_inner = [&](std::uint32_t tag, const std::string& words) {
    for (pbf_reader outer = type.get_message(); next_message(outer, tag);)
      parse_type(outer.get_message(), spec, depth + 1);
    spec.kind = words + spec.kind;
  };
  while (type.next()) {
    switch (type.tag_and_type()) {
      case bytes_field(1): parse_tensor_type(type.get_message(), spec); break;
      case bytes_field(4):
        parse_inner(1, "sequence of ");
        if (spec.container == Container::sequence) spec.dtype.reset();
        if (spec.container == Container::tensor) spec.container = Container::sequence;
        spec.dimensions.reset();
        break;
      case bytes_field(5):
        parse_inner(2, "map to ");
        if (spec.container != Container::tensor) spec.dtype.reset();
        spec.container = Container::maps;
        spec.dimensions.reset();
        break;
      case bytes_field(9):
        parse_inner(1, "optional ");
        spec.is_optional = true;
        break;
      default: type.skip();
    }
  }
}

TensorSpec parse_value_info(pbf_reader message) {
  TensorSpec spec{.kind = "unknown"};
  for (pbf_reader name = message; next_message(name, 1);) spec.name = name.get_string();
  while (next_message(message, 2)) parse_type(message.get_message(), spec, 0);
  return spec;
}

std::vector<std::pair<std::string, std::string>> parse_facts(pbf_reader model) {
  std::string version = "unknown";
  std::vector<std::string> producer, opsets;
  while (model.next()) {
    switch (model.tag_and_type()) {
      case number_field(1): version = std::to_string(model.get_int64()); break;
      case bytes_field(2):
      case bytes_field(3): producer.push_back(model.get_string()); break;
      case bytes_field(8): {
        pbf_reader domain = model.get_message();
        pbf_reader number = domain;
        const std::string name = next_message(domain, 1) ? domain.get_string() : "";
        add_once(opsets,
                 fmt::format("{} {}", name.empty() ? "ai.onnx" : name,
                             number.next(2, protozero::pbf_wire_type::varint) ? number.get_int64() : 0));
        break;
      }
      default: model.skip();
    }
  }
  return {{"producer", producer.empty() ? "unknown" : join(producer, " ")},
          {"IR version", version},
          {"opsets", join(opsets)}};
}

std::vector<std::string> parse_class_names(pbf_reader model) {
  while (next_message(model, 14)) {
    pbf_reader key = model.get_message();
    pbf_reader value = key;
    if (!next_message(key, 1) || !next_message(value, 2)) continue;
    const std::string name = lower_case(key.get_string());
    if (name == "names" || name == "labels" || name == "classes" || name == "class_names" ||
        name == "id2label")
      return listed_names(text_of(value));
  }
  return {};
}

std::uint64_t count_subnormals(const OnnxGraph& graph) {
  std::uint64_t count = 0;
  for (const auto& entry : graph.constants) {
    const auto tensor = entry.second.values();
    // A lone tiny number is a guard against division by zero.
    if (!tensor || tensor->dtype != DType::float32 || tensor->size() < 2) continue;
    for (const double value : tensor->numbers()) count += value != 0 && std::abs(value) < 0x1p-126 ? 1 : 0;
  }
  return count;
}

ModelDescription parse_graph(std::string_view bytes) {
  const OnnxGraph weights = read_onnx_graph(bytes);
  pbf_reader graph(bytes.data(), bytes.size());
  ModelDescription description{.inventory = weights.inventory};
  description.inventory.subnormal_weights = count_subnormals(weights);
  for (pbf_reader inputs = graph; next_message(inputs, 11);) {
    TensorSpec spec = parse_value_info(inputs.get_message());
    if (!weights.initializers.contains(spec.name)) description.inputs.push_back(std::move(spec));
  }
  while (next_message(graph, 12)) description.outputs.push_back(parse_value_info(graph.get_message()));
  if (description.outputs.empty()) throw InputError("its graph has no outputs");

  for (const auto& [location, end] : weights.locations) {
    const auto path = std::filesystem::path(location).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..") {
      throw InputError("its weights file \"{}\" lies outside the model's folder", location);
    }
    description.side_files[path] = std::max(description.side_files[path], end);
  }
  find_batch_axes(description.inputs);
  trace_values(weights, description);
  return description;
}

}  // namespace

void refuse_impostor(std::string_view bytes) {
  const std::string start = lower_case(std::string(trim(bytes.substr(0, 256))));
  if (bytes.empty()) throw InputError("the file is empty");
  if (start.starts_with("version https://git-lfs"))
    throw InputError("it is a Git LFS pointer, not the model; run `git lfs pull`");
  if (start.starts_with("<!doctype") || start.starts_with("<html")) {
    throw InputError("it is a web page, not the model; download the raw file");
  }
}

ModelDescription parse_onnx_model(std::string_view bytes, const std::function<void()>& on_skip) {
  refuse_impostor(bytes);
  // Every writer puts ir_version, field 1, first.
  const bool starts_right = bytes.front() == '\x08';
  try {
    const std::string skeleton = without_weights(bytes, on_skip);
    const pbf_reader model(skeleton);
    std::optional<std::string_view> graph;
    for (pbf_reader fields = model; next_message(fields, 7);) graph = text_of(fields);
    if (graph) {
      ModelDescription description = parse_graph(*graph);
      description.inventory.facts = parse_facts(model);
      description.class_names = parse_class_names(model);
      return description;
    }
  } catch (const protozero::end_of_buffer_exception&) {
    if (starts_right)
      throw InputError("the file is cut off after {} bytes; download or export it again", bytes.size());
  } catch (const protozero::exception&) {
    if (starts_right) throw InputError("the file is damaged; download or export it again");
  }
  throw InputError("it is not an ONNX model");
}

}  // namespace bakeoff
