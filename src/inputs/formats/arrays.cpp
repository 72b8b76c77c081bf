#include "inputs/formats/arrays.hpp"

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/array_formats.hpp"

namespace bakeoff {
namespace {

namespace fs = std::filesystem;

template <typename Action>
auto naming(const fs::path& path, Action action) {
  try {
    return action();
  } catch (const PickleError& error) {
    throw PickleError("cannot use {}: {}", path.string(), error.what());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

/// Protobuf has no signature.
bool is_pb(const fs::path& path) {
  const std::string name = lower_case(path.filename());
  return name.ends_with(".pb") || name.ends_with(".pb.gz");
}

NamedTensor read_pb(const fs::path& path, const TensorSpec& spec) {
  std::error_code ignored;
  const auto bytes = open_bytes(path);
  if (fs::file_size(path, ignored) > max_read_bytes)
    throw InputError("it is past the limit of {}", format_bytes(max_read_bytes));
  return parse_onnx_value(bytes->read(0, max_read_bytes), spec);
}

std::vector<Array> open_npz(const fs::path& path) {
  std::vector<Array> arrays;
  for (const Member& member : open_archive(path)) {
    if (member.name.starts_with("xl/") || member.name == "content.xml")
      throw InputError("it is a spreadsheet; save it as CSV");
    if (!member.name.ends_with(".npy") || member.name.starts_with("__MACOSX/")) continue;
    arrays.emplace_back(open_npy(member.bytes)).name = member.name.substr(0, member.name.size() - 4);
  }
  if (arrays.empty()) throw InputError("the archive holds no .npy arrays");
  return arrays;
}

std::vector<Array> open_by_content(const fs::path& path) {
  const auto bytes = open_bytes(path);
  const std::string start = bytes->read(0, 256);
  refuse_impostor(start);
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return open_npz(path);
  if (start.starts_with("\x93NUMPY")) return {open_npy(bytes)};
  if (looks_like_idx(start)) return {open_idx(bytes)};
  if (start[0] == '\x80') throw InputError("it is a pickle; save its arrays with numpy.save or numpy.savez");
  if (!is_pb(path)) return {};
  NamedTensor value = read_pb(path, {});
  return {Array::of(std::move(value.tensor), value.name)};
}

}  // namespace

std::vector<Array> open_arrays_if_any(const fs::path& path) {
  auto arrays = naming(path, [&] { return open_by_content(path); });
  for (Array& array : arrays) {
    array.read = [path, read = std::move(array.read)](std::size_t first, std::size_t count) {
      return naming(path, [&] { return read(first, count); });
    };
  }
  return arrays;
}

std::vector<Array> open_arrays(const fs::path& path) {
  auto arrays = open_arrays_if_any(path);
  if (arrays.empty())
    throw InputError("cannot use {}: it is not an .npy, .npz, IDX or ONNX .pb file", path.string());
  return arrays;
}

Tensor read_array(const fs::path& path) { return read_value(path, {}).tensor; }

NamedTensor read_value(const fs::path& path, const TensorSpec& spec) {
  if (is_pb(path)) return naming(path, [&] { return read_pb(path, spec); });
  if (spec.container != Container::tensor)
    throw InputError("cannot use {}: a {} must be an ONNX .pb file", path.string(), spec.kind);
  const auto arrays = open_arrays(path);
  if (arrays.size() != 1)
    throw InputError("cannot use {}: it holds {} arrays, and one is needed", path.string(), arrays.size());
  return {arrays.front().name, arrays.front().whole()};
}

}  // namespace bakeoff
