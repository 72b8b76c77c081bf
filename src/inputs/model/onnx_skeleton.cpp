// Field numbers are those of onnx/onnx.proto.
#include <protozero/pbf_writer.hpp>

#include "base/core/error.hpp"
#include "inputs/model/onnx_graph.hpp"
#include "inputs/model/wire.hpp"

namespace bakeoff {
namespace {

enum class Part { model, graph, node, attribute, sparse_tensor, tensor };

/// What a field holds, if weights can lie within it.
std::optional<Part> inner_part(Part outer, std::uint32_t tag) {
  if ((outer == Part::model && tag == 7) || (outer == Part::attribute && (tag == 6 || tag == 11)))
    return Part::graph;
  if (outer == Part::graph && tag == 1) return Part::node;
  if (outer == Part::graph && tag == 15) return Part::sparse_tensor;
  if (outer == Part::node && tag == 5) return Part::attribute;
  const bool is_tensor = (outer == Part::graph && tag == 5) ||
                         (outer == Part::attribute && (tag == 5 || tag == 10)) ||
                         (outer == Part::sparse_tensor && tag <= 2);
  return is_tensor ? std::optional(Part::tensor) : std::nullopt;
}

std::string copy(std::string_view bytes, Part part, int graphs, const std::function<void()>& on_skip) {
  if (graphs > max_graph_depth + 1)
    throw InputError("its graphs are nested more than {} deep", max_graph_depth);
  std::string result;
  protozero::pbf_reader message(bytes.data(), bytes.size());
  for (const char* start = bytes.data(); message.next(); start = message.data().data()) {
    const std::uint32_t tag = message.tag();
    std::string_view content;
    if (message.wire_type() == protozero::pbf_wire_type::length_delimited) {
      content = text_of(message);
    } else {
      message.skip();
    }
    const auto inner = inner_part(part, tag);
    if (content.size() <= max_constant_bytes || (!inner && part != Part::tensor)) {
      result.append(start, message.data().data());
    } else if (inner) {
      protozero::pbf_writer(result).add_bytes(
          tag, copy(content, *inner, graphs + (inner == Part::graph ? 1 : 0), on_skip));
    } else if (on_skip) {
      on_skip();
    }
  }
  return result;
}

}  // namespace

std::string without_weights(std::string_view model, const std::function<void()>& on_skip) {
  return copy(model, Part::model, 0, on_skip);
}

}  // namespace bakeoff
