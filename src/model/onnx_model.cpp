// Field numbers are those of onnx/onnx.proto.
#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "model/onnx.hpp"
#include "model/wire.hpp"

namespace bakeoff {
namespace {

using protozero::pbf_reader;

constexpr int max_graph_depth = 64;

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
        spec.kind = spec.dtype  ? std::string(name_of(*spec.dtype))
                    : code == 8 ? "string"
                                : fmt::format("ONNX element type {}", code);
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

TensorSpec parse_value_info(pbf_reader message) {
  TensorSpec spec{.kind = "unknown"};
  for (pbf_reader name = message; next_message(name, 1);) spec.name = name.get_string();
  while (next_message(message, 2)) {
    for (pbf_reader type = message.get_message(); type.next();) {
      switch (type.tag_and_type()) {
        case bytes_field(1): parse_tensor_type(type.get_message(), spec); continue;
        case bytes_field(4): spec.kind = "sequence"; break;
        case bytes_field(5): spec.kind = "map"; break;
        case bytes_field(8): spec.kind = "sparse tensor"; break;
        case bytes_field(9): spec.kind = "optional"; break;
        default: break;
      }
      type.skip();
    }
  }
  return spec;
}

/// Walks every tensor of a graph and its subgraphs.
class WeightScan {
 public:
  std::set<std::string> initializers;  ///< Of the outermost graph.
  std::set<std::string> locations;

  void graph(pbf_reader message, int depth) {
    if (depth > max_graph_depth) throw InputError("its graphs are nested more than {} deep", max_graph_depth);
    while (message.next()) {
      switch (message.tag_and_type()) {
        case bytes_field(1): node(message.get_message(), depth); break;
        case bytes_field(5): tensor(message.get_message(), depth == 0); break;
        case bytes_field(15):
          for (pbf_reader sparse = message.get_message(); next_message(sparse, 1);)
            tensor(sparse.get_message(), depth == 0);
          break;
        default: message.skip();
      }
    }
  }

 private:
  void node(pbf_reader message, int depth) {
    while (next_message(message, 5)) {
      for (pbf_reader attribute = message.get_message(); attribute.next();) {
        switch (attribute.tag_and_type()) {
          case bytes_field(5):
          case bytes_field(10): tensor(attribute.get_message(), false); break;
          case bytes_field(6):
          case bytes_field(11): graph(attribute.get_message(), depth + 1); break;
          default: attribute.skip();
        }
      }
    }
  }

  void tensor(pbf_reader message, bool is_initializer) {
    for (pbf_reader name = message; is_initializer && next_message(name, 8);)
      initializers.insert(name.get_string());
    while (next_message(message, 13)) {
      pbf_reader key = message.get_message();
      pbf_reader value = key;
      if (next_message(key, 1) && key.get_string() == "location" && next_message(value, 2))
        locations.insert(value.get_string());
    }
  }
};

ModelDescription parse_graph(pbf_reader graph) {
  WeightScan weights;
  weights.graph(graph, 0);
  ModelDescription description;
  for (pbf_reader inputs = graph; next_message(inputs, 11);) {
    TensorSpec spec = parse_value_info(inputs.get_message());
    if (!weights.initializers.contains(spec.name)) description.inputs.push_back(std::move(spec));
  }
  while (next_message(graph, 12)) description.outputs.push_back(parse_value_info(graph.get_message()));
  if (description.outputs.empty()) throw InputError("its graph has no outputs");

  for (const auto& location : weights.locations) {
    const auto path = std::filesystem::path(location).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..") {
      throw InputError("its weights file \"{}\" lies outside the model's folder", location);
    }
    description.side_files.push_back(path);
  }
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

ModelDescription parse_onnx_model(std::string_view bytes) {
  refuse_impostor(bytes);
  // Every writer puts ir_version, field 1, first.
  const bool starts_right = bytes.front() == '\x08';
  try {
    std::optional<pbf_reader> graph;
    for (pbf_reader model(bytes.data(), bytes.size()); next_message(model, 7);) graph = model.get_message();
    if (graph) return parse_graph(*graph);
  } catch (const protozero::end_of_buffer_exception&) {
    if (starts_right)
      throw InputError("the file is cut off after {} bytes; download or export it again", bytes.size());
  } catch (const protozero::exception&) {
    if (starts_right) throw InputError("the file is damaged; download or export it again");
  }
  throw InputError("it is not an ONNX model");
}

}  // namespace bakeoff
