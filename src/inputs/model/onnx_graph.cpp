// Field numbers are those of onnx/onnx.proto.
#include "inputs/model/onnx_graph.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/model/onnx.hpp"
#include "inputs/model/wire.hpp"

namespace bakeoff {
namespace {

using protozero::pbf_reader;

/// Of an element type in TensorProto, including those that bakeoff cannot hold.
std::uint64_t bits_of(std::int64_t code) {
  if (const auto dtype = dtype_from_code(code)) return 8 * size_of(*dtype);
  return code == 14 ? 64 : code == 15 ? 128 : code >= 21 && code <= 23 ? 4 : code == 25 || code == 26 ? 2 : 8;
}

class Reader {
 public:
  OnnxGraph result;

  void graph(pbf_reader message, int depth) {
    if (depth > max_graph_depth) throw InputError("its graphs are nested more than {} deep", max_graph_depth);
    const auto initializer = [&](std::string_view bytes) {
      const std::string_view name = tensor(bytes, "");
      if (depth == 0) result.initializers.insert(name);
    };
    while (message.next()) {
      switch (message.tag_and_type()) {
        case bytes_field(1): node(message.get_message(), depth); break;
        case bytes_field(5): initializer(text_of(message)); break;
        case bytes_field(15):
          for (pbf_reader sparse = message.get_message(); next_message(sparse, 1);)
            initializer(text_of(sparse));
          break;
        default: message.skip();
      }
    }
  }

 private:
  void node(pbf_reader message, int depth) {
    OnnxNode node;
    std::vector<pbf_reader> attributes;
    while (message.next()) {
      switch (message.tag_and_type()) {
        case bytes_field(1): node.inputs.push_back(text_of(message)); break;
        case bytes_field(2): node.outputs.push_back(text_of(message)); break;
        case bytes_field(4): node.op = text_of(message); break;
        case bytes_field(5): attributes.push_back(message.get_message()); break;
        default: message.skip();
      }
    }
    for (const pbf_reader& bytes : attributes) attribute(bytes, node, depth);
    ++result.inventory.operators[std::string(node.op)];
    result.nodes.push_back(std::move(node));
  }

  void attribute(pbf_reader message, OnnxNode& node, int depth) {
    std::string_view name;
    for (pbf_reader fields = message; next_message(fields, 1);) name = text_of(fields);
    const bool lists_categories =
        name.starts_with("cats_") || name.starts_with("keys_") || name == "pool_strings";
    std::vector<std::string> words;
    std::vector<std::int64_t> numbers;
    while (message.next()) {
      const std::uint32_t field = message.tag_and_type();
      if (field == number_field(3) && (name == "axis" || name == "to")) {
        (name == "axis" ? node.axis : node.cast_to) = message.get_int64();
      } else if (field == bytes_field(5) || field == bytes_field(10)) {
        tensor(text_of(message), node.op == "Constant" && !node.outputs.empty() ? node.outputs[0] : " ");
      } else if (field == bytes_field(6) || field == bytes_field(11)) {
        graph(message.get_message(), depth + 1);
      } else if (lists_categories && field == bytes_field(9)) {
        words.emplace_back(text_of(message));
      } else if (lists_categories && (field == number_field(8) || field == bytes_field(8))) {
        read_integers(message, numbers);
      } else {
        message.skip();
      }
    }
    if (!words.empty()) node.categories = Tensor::of_strings({std::ssize(words)}, words);
    if (!numbers.empty() && !node.categories)
      node.categories = Tensor::of(DType::int64, {std::ssize(numbers)},
                                   std::vector<double>(numbers.begin(), numbers.end()));
  }

  /// Registers it under `name` or, if that is empty, under its own, which is returned.
  std::string_view tensor(std::string_view bytes, std::string_view name) {
    OnnxConstant constant{.message = bytes};
    std::int64_t code = 0;
    std::string_view own_name;
    std::map<std::string_view, std::string_view> external;
    for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
      switch (message.tag_and_type()) {
        case number_field(1):
        case bytes_field(1): read_integers(message, constant.shape); break;
        case number_field(2): code = message.get_int64(); break;
        case bytes_field(8): own_name = text_of(message); break;
        case bytes_field(13): {
          pbf_reader key = message.get_message();
          pbf_reader value = key;
          if (next_message(key, 1) && next_message(value, 2)) external[text_of(key)] = text_of(value);
          break;
        }
        default: message.skip();
      }
    }
    constant.element_type = code;
    const std::uint64_t count = element_count(constant.shape);
    result.inventory.parameters += count;
    const std::uint64_t size = (count * bits_of(code) + 7) / 8;
    result.inventory.parameter_bytes += size;
    if (external.contains("location")) {
      std::uint64_t& end = result.locations[external["location"]];
      end = std::max(end, static_cast<std::uint64_t>(parse_integer(external["offset"]).value_or(0)) + size);
    }
    result.constants[name.empty() ? own_name : name] = std::move(constant);
    return own_name;
  }
};

}  // namespace

std::optional<Tensor> OnnxConstant::values() const {
  if (message.size() > max_constant_bytes) return std::nullopt;
  try {
    return parse_onnx_tensor(message).tensor;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

OnnxGraph read_onnx_graph(std::string_view bytes) {
  Reader reader;
  reader.graph(pbf_reader(bytes.data(), bytes.size()), 0);
  return std::move(reader.result);
}

}  // namespace bakeoff
