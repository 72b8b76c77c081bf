#include "inputs/workload/photo_files.hpp"

#include <algorithm>
#include <bit>
#include <fstream>
#include <map>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/file_join.hpp"
#include "inputs/image/pipeline.hpp"

namespace bakeoff {
namespace {

bool is_named_as(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return contains(extensions, lower_case(path.extension()));
}

}  // namespace

bool is_named_as_samples(const fs::path& file) {
  return (is_named_as(file, {".npy", ".npz", ".pb"}) ||
          file.filename().string().find("ubyte") != std::string::npos) &&
         lower_case(file.filename()).find("label") == std::string::npos;
}

bool is_photo(const fs::path& path) {
  std::error_code ignored;
  std::string start(picture_signature_bytes, '\0');
  if (fs::is_regular_file(path, ignored)) {
    std::ifstream file(path, std::ios::binary);
    start.resize(static_cast<std::size_t>(file.read(start.data(), std::ssize(start)).gcount()));
  }
  return looks_like_picture(start) || is_named_as(path, {".jpg", ".jpeg", ".png", ".webp", ".bmp"});
}

bool holds_photos(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return is_photo(path);
  const std::vector<fs::path> files = files_below(path);
  const auto arrays = std::ranges::count_if(files, is_named_as_samples);
  // Samples may have a plot beside them, and photos an array.
  return arrays == 0 ? std::ranges::any_of(files, is_photo)
                     : 2 * arrays < std::ssize(files) && std::ranges::count_if(files, is_photo) > arrays;
}

std::vector<PhotoFile> list_photos(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {{path, path.filename()}};
  const std::vector<fs::path> files = files_below(path);
  // Other files take no turn, so the order is the same on a machine that was sent only the photos.
  std::map<fs::path, std::size_t> turns;
  std::multimap<std::size_t, fs::path> by_turn;
  for (const fs::path& file : files) {
    if (is_photo(file)) by_turn.emplace(turns[file.parent_path()]++, file);
  }
  return mapped(by_turn, [&](const auto& each) {
    return PhotoFile{each.second, each.second.lexically_relative(path)};
  });
}

std::vector<PhotoFile> list_photos(const std::vector<std::string>& paths) {
  std::vector<PhotoFile> photos;
  for (const fs::path path : paths) {
    const auto found = list_photos(path);
    if (found.empty()) throw InputError("{} has no JPEG, PNG, WebP or BMP files", path.string());
    for (const PhotoFile& photo : found) photos.push_back({photo.path, photo.path});
  }
  return photos;
}

void examine(PhotoFile& photo, const Preprocessing& settings) {
  try {
    std::string bytes;
    const PhotoFacts facts = examine_photo(read_into(bytes, photo.path, max_photo_bytes), settings);
    photo.size = facts.size;
    photo.deep_peak = facts.deep_peak;
  } catch (const InputError& error) {
    photo.fault = error.what();
  }
}

std::string depth_question(std::span<const PhotoFile> photos, const PixelSettings& settings) {
  const auto deepest = std::ranges::max_element(photos, {}, &PhotoFile::deep_peak);
  if (deepest == photos.end() || !deepest->deep_peak || settings.contains("bits")) return "";
  const unsigned peak = *deepest->deep_peak;
  const auto bits = std::max(8U, static_cast<unsigned>(std::bit_width(peak)));
  if (parse_preprocessing(settings).deep_gain < 1) {
    if (bits > 14) return "";
    return fmt::format(
        "the 16-bit photos reach only {} of 65535, and would be nearly black; give --bits {} if that is "
        "their "
        "depth, or --bits 16",
        peak, bits);
  }
  const auto shallow = std::ranges::find_if(
      photos, [](const PhotoFile& photo) { return photo.size.width > 0 && !photo.deep_peak; });
  if (shallow == photos.end()) return "";
  return fmt::format(
      "{} has 16 bits and {} has 8, so one scale cannot suit both; give --bits {} and the settings for 8-bit "
      "pixels",
      deepest->name, shallow->name, bits);
}

}  // namespace bakeoff
