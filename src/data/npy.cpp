// The format is described in the documentation of numpy.lib.format.
#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"

namespace bakeoff {
namespace {

/// The text after `'key':` in the header, which is a Python dictionary.
std::string_view entry(std::string_view header, std::string_view key) {
  const auto colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("its header has no \"{}\"", key);
  return trim(header.substr(colon + 1));
}

Shape parse_shape(std::string_view text) {
  const auto end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos)
    throw InputError("its header has no valid shape");
  Shape shape;
  for (auto part : split(text.substr(1, end - 1), ',')) {
    std::erase(part, 'L');  // Python 2 wrote long integers so.
    if (trim(part).empty()) continue;
    const auto size = parse_integer(part);
    if (!size) throw InputError("its header has no valid shape");
    shape.push_back(*size);
  }
  return shape;
}

/// From a type string without its byte order, such as "f4".
DType parse_dtype(std::string_view code) {
  if (code.starts_with('O'))
    throw InputError("it holds pickled Python objects, which bakeoff never loads; save a numeric array");
  if (code == "b1") return DType::boolean;
  const std::string kind = code.starts_with('f')   ? "float"
                           : code.starts_with('i') ? "int"
                           : code.starts_with('u') ? "uint"
                                                   : "";
  const auto bytes = code.size() == 2 ? parse_integer(code.substr(1)) : std::nullopt;
  if (const auto dtype = dtype_from_name(kind + std::to_string(bytes.value_or(0) * 8))) return *dtype;
  throw InputError("its element type \"{}\" is not a plain number", one_line(code, 20));
}

void copy_from_fortran_order(const char* source, Tensor& tensor) {
  const std::size_t width = size_of(tensor.dtype);
  const std::size_t count = tensor.size();
  for (std::size_t from = 0; from < count; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::int64_t dimension : tensor.shape) {
      const auto size = static_cast<std::size_t>(dimension);
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&tensor.data[to * width], source + from * width, width);
  }
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) throw InputError("it is not a NumPy array");
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  std::uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, &bytes[8], length_bytes);
  bytes.remove_prefix(8 + length_bytes);
  if (header_bytes > bytes.size()) throw InputError("the file is cut off in its header");
  const std::string_view header = bytes.substr(0, header_bytes);
  bytes.remove_prefix(header_bytes);

  const std::string_view type = entry(header, "descr");
  if (type.size() < 3 || (type[0] != '\'' && type[0] != '"'))
    throw InputError("it holds records, not plain numbers");
  const DType dtype = parse_dtype(type.substr(2, type.find(type[0], 2) - 2));
  const Shape shape = parse_shape(entry(header, "shape"));
  const std::size_t width = size_of(dtype);
  if (element_count(shape) * width > bytes.size()) {
    throw InputError("the file is cut off: shape {} needs {} bytes and it has {}", format_shape(shape),
                     element_count(shape) * width, bytes.size());
  }

  Tensor tensor = Tensor::zeros(dtype, shape);
  if (entry(header, "fortran_order").starts_with("True")) {
    copy_from_fortran_order(bytes.data(), tensor);
  } else {
    std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), tensor.data.size(), tensor.data.begin());
  }
  for (std::size_t at = 0; type[1] == '>' && at < tensor.data.size(); at += width) {
    std::ranges::reverse(std::span(tensor.data).subspan(at, width));
  }
  return tensor;
}

}  // namespace bakeoff
