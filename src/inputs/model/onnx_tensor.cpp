// Field numbers are those of TensorProto in onnx/onnx.proto.
#include <bit>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/model/onnx.hpp"
#include "inputs/model/wire.hpp"

namespace bakeoff {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are copied from little-endian files");

using protozero::pbf_reader;

NamedTensor parse(pbf_reader message) {
  NamedTensor result;
  Tensor& tensor = result.tensor;
  std::int64_t code = 0;
  std::vector<std::int64_t> integers;
  std::vector<std::string> strings;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number_field(1):
      case bytes_field(1): read_integers(message, tensor.shape); break;
      case number_field(2): code = message.get_int64(); break;
      case bytes_field(8): result.name = message.get_string(); break;
      case bytes_field(6): strings.push_back(message.get_string()); break;
      // Packed floats and doubles are laid out as raw_data is.
      case bytes_field(4):
      case bytes_field(9):
      case bytes_field(10): append(tensor.data, std::as_bytes(std::span(text_of(message)))); break;
      case number_field(5):
      case bytes_field(5):
      case number_field(7):
      case bytes_field(7):
      case number_field(11):
      case bytes_field(11): read_integers(message, integers); break;
      default: message.skip();
    }
  }
  const auto dtype = dtype_from_code(code);
  if (!dtype) throw InputError("its ONNX element type, {}, is not one that bakeoff holds", code);
  tensor.dtype = *dtype;
  if (dtype == DType::string) return {result.name, Tensor::of_strings(tensor.shape, strings)};
  // Narrow integers, and the bits of 16-bit floats, are stored one to a varint.
  for (const std::int64_t& value : integers)
    append(tensor.data, std::as_bytes(std::span(&value, 1)).first(size_of(*dtype)));
  if (tensor.data.size() != element_count(tensor.shape) * size_of(*dtype)) {
    throw InputError("its {} bytes of data do not fill shape {} of {}", tensor.data.size(),
                     format_shape(tensor.shape), name_of(*dtype));
  }
  return result;
}

/// A SequenceProto of tensors.
NamedTensor parse_sequence(pbf_reader message) {
  NamedTensor result{"", Tensor::zeros(DType::float32, {0})};
  for (pbf_reader name = message; next_message(name, 1);) result.name = name.get_string();
  std::vector<std::string> shapes;
  while (next_message(message, 3)) {
    const Tensor element = parse(message.get_message()).tensor;
    if (!shapes.empty() && element.dtype != result.tensor.dtype)
      throw InputError("its tensors are of different types");
    result.tensor.dtype = element.dtype;
    result.tensor.shape[0] += static_cast<std::int64_t>(element.size());
    result.tensor.append(element);
    shapes.push_back(format_shape(element.shape));
  }
  result.tensor.structure = '[' + join(shapes, ",") + ']';
  return result;
}

}  // namespace

NamedTensor parse_onnx_tensor(std::string_view bytes) { return parse_onnx_value(bytes, {}); }

NamedTensor parse_onnx_value(std::string_view bytes, const TensorSpec& spec) {
  refuse_impostor(bytes);
  if (spec.container == Container::maps) throw InputError("bakeoff reads no maps from files");
  const bool is_sequence = spec.container == Container::sequence;
  try {
    pbf_reader message(bytes.data(), bytes.size());
    if (spec.is_optional) {
      if (!next_message(message, is_sequence ? 5 : 3))
        throw InputError("it is an optional value that is absent");
      message = message.get_message();
    }
    return is_sequence ? parse_sequence(message) : parse(message);
  } catch (const protozero::exception&) {
    throw InputError("it is not an ONNX tensor, or it is cut off");
  }
}

}  // namespace bakeoff
