// Field numbers are those of TensorProto in onnx/onnx.proto.
#include <bit>

#include "core/error.hpp"
#include "model/onnx.hpp"
#include "model/wire.hpp"

namespace bakeoff {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are copied from little-endian files");

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// Appends a repeated integer field, packed or not.
void read_integers(pbf_reader& message, std::vector<std::int64_t>& values) {
  if (message.wire_type() == pbf_wire_type::varint) {
    values.push_back(message.get_int64());
    return;
  }
  for (const std::int64_t value : message.get_packed_int64()) values.push_back(value);
}

void append(std::vector<std::byte>& bytes, const void* data, std::size_t count) {
  bytes.insert(bytes.end(), static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + count);
}

NamedTensor parse(pbf_reader message) {
  NamedTensor result;
  Tensor& tensor = result.tensor;
  std::int64_t code = 0;
  std::vector<std::int64_t> integers;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number_field(1):
      case bytes_field(1): read_integers(message, tensor.shape); break;
      case number_field(2): code = message.get_int64(); break;
      case bytes_field(8): result.name = message.get_string(); break;
      // Packed floats and doubles are laid out as raw_data is.
      case bytes_field(4):
      case bytes_field(9):
      case bytes_field(10): {
        const auto view = message.get_view();
        append(tensor.data, view.data(), view.size());
        break;
      }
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
  if (!dtype) throw InputError("it is not a tensor of numbers (ONNX element type {})", code);
  tensor.dtype = *dtype;
  // Narrow integers, and the bits of 16-bit floats, are stored one to a varint.
  for (const std::int64_t& value : integers) append(tensor.data, &value, size_of(*dtype));
  if (tensor.data.size() != element_count(tensor.shape) * size_of(*dtype)) {
    throw InputError("its {} bytes of data do not fill shape {} of {}", tensor.data.size(),
                     format_shape(tensor.shape), name_of(*dtype));
  }
  return result;
}

}  // namespace

NamedTensor parse_onnx_tensor(std::string_view bytes) {
  refuse_impostor(bytes);
  try {
    return parse(pbf_reader(bytes.data(), bytes.size()));
  } catch (const protozero::exception&) {
    throw InputError("it is not an ONNX tensor, or it is cut off");
  }
}

}  // namespace bakeoff
