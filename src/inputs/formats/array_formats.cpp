// .npy is described in the documentation of numpy.lib.format, and IDX on the MNIST database's page.
#include "inputs/formats/array_formats.hpp"

#include <algorithm>
#include <cstring>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/encoding.hpp"

namespace bakeoff {
namespace {

constexpr std::int64_t max_string_characters = 1 << 20;

/// How the elements lie in the file.
struct Layout {
  DType dtype = DType::float32;
  std::size_t width = 0;
  bool big_endian = false;
  bool utf32 = false;
  Shape shape;
  std::uint64_t offset = 0;

  Tensor decode(std::string bytes) const {
    const std::size_t count = bytes.size() / width;
    if (dtype == DType::string) {
      std::vector<std::string> strings(count);
      for (std::size_t i = 0; i < count; ++i) {
        strings[i] = bytes.substr(i * width, width);
        if (utf32) strings[i] = to_utf8(strings[i], big_endian ? "UTF-32BE" : "UTF-32LE");
      }
      return Tensor::of_strings({std::ssize(strings)}, strings);
    }
    for (std::size_t at = 0; big_endian && at < bytes.size(); at += width)
      std::ranges::reverse(std::span(bytes).subspan(at, width));
    const auto data = std::as_bytes(std::span(bytes));
    return {dtype, {static_cast<std::int64_t>(count)}, {data.begin(), data.end()}};
  }
};

Array stream(const std::shared_ptr<Bytes>& bytes, const Layout& layout) {
  const double needed = static_cast<double>(element_count(layout.shape)) * static_cast<double>(layout.width) +
                        static_cast<double>(layout.offset);
  if (needed > static_cast<double>(bytes->most()))
    throw InputError("the file is cut off: it is too short for shape {}", format_shape(layout.shape));
  return {"", layout.dtype, layout.shape, [bytes, layout](std::size_t first, std::size_t count) {
            std::string raw =
                bytes->read(layout.offset + std::uint64_t{first} * layout.width, count * layout.width);
            if (raw.size() < count * layout.width)
              throw InputError("the file is cut off: it is too short for shape {}",
                               format_shape(layout.shape));
            return layout.decode(std::move(raw));
          }};
}

/// A sample's elements are spread over the whole file, so it is read whole.
Array from_fortran_order(Bytes& bytes, Layout layout) {
  const std::size_t count = element_count(layout.shape);
  if (count > max_read_bytes / layout.width) {
    throw InputError("an array in Fortran order is read whole, up to {}; save numpy.ascontiguousarray of it",
                     format_bytes(max_read_bytes));
  }
  const std::string source = bytes.read(layout.offset, count * layout.width);
  std::string ordered(source.size(), '\0');
  for (std::size_t from = 0; source.size() == count * layout.width && from < count; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::int64_t dimension : layout.shape) {
      const auto size = static_cast<std::size_t>(dimension);
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&ordered[to * layout.width], &source[from * layout.width], layout.width);
  }
  layout.offset = 0;
  return stream(bytes_in_memory(std::move(ordered)), layout);
}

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

/// From a quoted type string, such as '<f4'.
Layout parse_type(std::string_view text) {
  if (text.size() < 4 || (text[0] != '\'' && text[0] != '"'))
    throw InputError("it holds records, not a plain array");
  const std::string_view code = text.substr(2, text.find(text[0], 2) - 2);
  if (code.starts_with('O'))
    throw PickleError(
        "it holds pickled Python objects, which are code; save numbers or strings, or give --trust-pickle");
  const std::int64_t size = code.empty() ? 0 : parse_integer(code.substr(1)).value_or(0);
  Layout layout{
      .width = static_cast<std::size_t>(size), .big_endian = text[1] == '>', .utf32 = code.starts_with('U')};
  std::optional<DType> dtype;
  if (size > 0 && size <= max_string_characters) {
    const std::string kind = code[0] == 'f' ? "float" : code[0] == 'i' ? "int" : code[0] == 'u' ? "uint" : "";
    dtype = code == "b1"                     ? DType::boolean
            : layout.utf32 || code[0] == 'S' ? DType::string
                                             : dtype_from_name(kind + std::to_string(size * 8));
  }
  if (!dtype)
    throw InputError("its element type \"{}\" is neither a plain number nor a string", one_line(code, 20));
  layout.dtype = *dtype;
  if (layout.utf32) layout.width *= 4;
  return layout;
}

std::optional<DType> idx_type(char code) {
  switch (code) {
    case 0x08: return DType::uint8;
    case 0x09: return DType::int8;
    case 0x0b: return DType::int16;
    case 0x0c: return DType::int32;
    case 0x0d: return DType::float32;
    case 0x0e: return DType::float64;
    default: return std::nullopt;
  }
}

}  // namespace

Array open_npy(const std::shared_ptr<Bytes>& bytes) {
  const std::string start = bytes->read(0, 12);
  if (!start.starts_with("\x93NUMPY") || start.size() < 12) throw InputError("it is not a NumPy array");
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  std::uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, &start[8], length_bytes);
  if (header_bytes > max_npy_header_bytes)
    throw InputError("its header is longer than the limit of {} bytes", format_count(max_npy_header_bytes));
  const std::string header = bytes->read(8 + length_bytes, header_bytes);
  if (header.size() < header_bytes) throw InputError("the file is cut off in its header");

  Layout layout = parse_type(entry(header, "descr"));
  layout.shape = parse_shape(entry(header, "shape"));
  layout.offset = 8 + length_bytes + header_bytes;
  return entry(header, "fortran_order").starts_with("True") ? from_fortran_order(*bytes, layout)
                                                            : stream(bytes, layout);
}

void write_npy(std::ostream& out, const Tensor& tensor) {
  std::string sizes;
  for (const std::int64_t size : tensor.shape) sizes += fmt::format("{},", size);
  const auto strings = tensor.dtype == DType::string ? tensor.strings() : std::vector<std::string>{};
  std::size_t width = size_of(tensor.dtype);
  for (const auto& text : strings) width = std::max(width, text.size());
  // The first letter of NumPy's name for a number's type is its kind.
  std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                  tensor.dtype == DType::string ? 'S' : name_of(tensor.dtype).front(), width, sizes);
  header.resize((header.size() + 10) / 64 * 64 + 53, ' ');  // The data begins at a multiple of 64.
  header += '\n';
  out << "\x93NUMPY\x01" << '\0' << static_cast<char>(header.size() % 256)
      << static_cast<char>(header.size() / 256) << header;
  for (const auto& text : strings) out << text << std::string(width - text.size(), '\0');
  if (strings.empty()) out.write(reinterpret_cast<const char*>(tensor.data.data()), std::ssize(tensor.data));
}

/// NumPy ends the header with "), }".
bool is_own_npy(std::string_view bytes) {
  return bytes.starts_with("\x93NUMPY") && bytes.substr(0, 128).find(",)} ") != bytes.npos;
}

bool looks_like_idx(std::string_view start) {
  return start.size() >= 4 && start[0] == 0 && start[1] == 0 && idx_type(start[2]) && start[3] > 0;
}

Array open_idx(const std::shared_ptr<Bytes>& bytes) {
  const std::string start = bytes->read(0, 4);
  if (!looks_like_idx(start)) throw InputError("it is not an IDX file");
  const DType dtype = idx_type(start[2]).value();
  const Tensor sizes =
      stream(bytes,
             {.dtype = DType::uint32, .width = 4, .big_endian = true, .shape = {start[3]}, .offset = 4})
          .whole();
  Layout layout{.dtype = dtype, .width = size_of(dtype), .big_endian = true, .offset = 4 + sizes.data.size()};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    layout.shape.push_back(static_cast<std::int64_t>(sizes.at(axis)));
  return stream(bytes, layout);
}

}  // namespace bakeoff
