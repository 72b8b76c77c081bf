// Finds the photos among the user's files, and the ones that are broken.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "image/preprocessing.hpp"

namespace bakeoff {

struct PhotoFile {
  std::string path;
  std::string name;   ///< Within the folder that was given.
  Size size;          ///< Upright. Set by examine(),
  std::string fault;  ///< as is this, if it cannot be used.
};

/// By its content; or by its name if the content is not a picture's, so that a broken one is not overlooked.
bool is_photo(const std::filesystem::path& path);

/// Whether --data names a photo, or a folder with photos and no arrays.
bool holds_photos(const std::filesystem::path& path);

/// A file as it is; or the photos in a folder and up to three levels below it, without hidden ones. Folders
/// take turns, so that the first photos are of all classes.
std::vector<PhotoFile> list_photos(const std::filesystem::path& path);

/// The same for the IMAGE arguments of a command, each named by its path. Throws InputError for an empty
/// folder.
std::vector<PhotoFile> list_photos(const std::vector<std::string>& paths);

void examine(PhotoFile& photo, const Preprocessing& settings);

}  // namespace bakeoff
