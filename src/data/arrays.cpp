#include "data/arrays.hpp"

#include <zip.h>

#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

void require_within_limit(std::uint64_t bytes) {
  if (bytes > max_data_bytes) {
    throw InputError("it holds more than the limit of {}; a few hundred samples are enough",
                     format_bytes(max_data_bytes));
  }
}

std::vector<NamedTensor> read_npz(const fs::path& path) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                               zip_discard);
  if (!archive) throw InputError("the .npz archive is damaged or cut off");
  std::vector<NamedTensor> arrays;
  std::uint64_t total_bytes = 0;
  zip_stat_t member{};
  for (zip_uint64_t index = 0; zip_stat_index(archive.get(), index, 0, &member) == 0; ++index) {
    const std::string name = member.name;
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
    require_within_limit(member.size);
    require_within_limit(total_bytes += member.size);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive.get(), index, 0),
                                                                  zip_fclose);
    std::string bytes(static_cast<std::size_t>(member.size), '\0');
    char beyond = 0;  // Reading past the end is what makes libzip verify the checksum.
    if (!file ||
        zip_fread(file.get(), bytes.data(), bytes.size()) != static_cast<zip_int64_t>(bytes.size()) ||
        zip_fread(file.get(), &beyond, 1) != 0) {
      throw InputError("its member {} is damaged", name);
    }
    arrays.push_back({name.substr(0, name.size() - 4), parse_npy(bytes)});
  }
  if (arrays.empty()) throw InputError("the archive holds no arrays");
  return arrays;
}

}  // namespace

std::vector<NamedTensor> read_arrays(const fs::path& path) {
  const MappedFile file(path);
  try {
    require_within_limit(file.text().size());
    if (file.text().starts_with("PK")) return read_npz(path);
    std::vector<NamedTensor> arrays;
    if (file.text().starts_with("\x93NUMPY")) {
      arrays.push_back({"", parse_npy(file.text())});
    } else if (lower_case(path.extension().string()) == ".pb") {
      arrays.push_back(parse_onnx_tensor(file.text()));
    } else {
      refuse_impostor(file.text());
      throw InputError("it is not an .npy, .npz or ONNX .pb file");
    }
    return arrays;
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

Tensor read_array(const fs::path& path) {
  auto arrays = read_arrays(path);
  if (arrays.size() != 1)
    throw InputError("cannot use {}: it holds {} arrays, and one is needed", path.string(), arrays.size());
  return std::move(arrays.front().tensor);
}

}  // namespace bakeoff
