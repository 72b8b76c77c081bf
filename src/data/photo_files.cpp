#include "data/photo_files.hpp"

#include <algorithm>
#include <fstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "image/pipeline.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

constexpr int photo_folder_depth = 3;

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension())) > 0;
}

/// Each with its place in its own folder.
void gather_files(const fs::path& folder, int depth, std::vector<std::pair<std::size_t, fs::path>>& files) {
  std::size_t turn = 0;
  for (auto& path : glob(folder / "*")) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      files.emplace_back(turn++, std::move(path));
    } else if (depth > 0) {
      gather_files(path, depth - 1, files);
    }
  }
}

}  // namespace

bool is_photo(const fs::path& path) {
  std::error_code ignored;
  std::string start(picture_signature_bytes, '\0');
  if (fs::is_regular_file(path, ignored)) {
    std::ifstream file(path, std::ios::binary);
    start.resize(static_cast<std::size_t>(file.read(start.data(), std::ssize(start)).gcount()));
  }
  return looks_like_picture(start) || has_extension(path, {".jpg", ".jpeg", ".png", ".webp", ".bmp"});
}

bool holds_photos(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return is_photo(path);
  std::vector<std::pair<std::size_t, fs::path>> files;
  gather_files(path, photo_folder_depth, files);
  const auto count = [&](const auto& is_of_kind) {
    return std::ranges::count_if(files, [&](const auto& file) { return is_of_kind(file.second); });
  };
  const auto arrays = count([](const fs::path& file) {
    return (has_extension(file, {".npy", ".npz", ".pb"}) ||
            file.filename().string().find("ubyte") != std::string::npos) &&
           lower_case(file.filename()).find("label") == std::string::npos;
  });
  // Samples may have a plot beside them, and photos an array.
  return arrays == 0 ? std::ranges::any_of(files, [](const auto& file) { return is_photo(file.second); })
                     : 2 * arrays < std::ssize(files) && count(is_photo) > arrays;
}

std::vector<PhotoFile> list_photos(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {{path, path.filename()}};
  std::vector<std::pair<std::size_t, fs::path>> files;
  gather_files(path, photo_folder_depth, files);
  std::stable_sort(files.begin(), files.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  std::vector<PhotoFile> photos;
  for (const auto& file : files) {
    if (is_photo(file.second)) photos.push_back({file.second, file.second.lexically_relative(path)});
  }
  return photos;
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
    photo.size = examine_photo(read_into(bytes, photo.path, max_photo_bytes), settings);
  } catch (const InputError& error) {
    photo.fault = error.what();
  }
}

}  // namespace bakeoff
