// These functions find the photos among the user's files, and tell which are broken.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inputs/image/preprocessing.hpp"

namespace bakeoff {

struct PhotoFile {
  std::string path;
  std::string name;                   ///< The name is within the folder that was given.
  Size size;                          ///< examine() sets this upright size, and the next two.
  std::string fault;                  ///< This says why the photo cannot be used, if so.
  std::optional<unsigned> deep_peak;  ///< This is its largest value, if it has 16 bits.
};

/// Returns whether it is named as a file of samples in an array.
bool is_named_as_samples(const std::filesystem::path& file);

/// The content decides, or else the name does, so that a broken photo is not overlooked.
bool is_photo(const std::filesystem::path& path);

/// Returns whether --data names a photo, or a folder with photos and no arrays.
bool holds_photos(const std::filesystem::path& path);

/// A file as it is; or the photos in a folder and up to three levels below it, without hidden ones. Folders
/// take turns, so that the first photos are of all classes.
std::vector<PhotoFile> list_photos(const std::filesystem::path& path);

/// The same for the IMAGE arguments of a command, each named by its path. Throws InputError for an empty
/// folder.
std::vector<PhotoFile> list_photos(const std::vector<std::string>& paths);

void examine(PhotoFile& photo, const Preprocessing& settings);

/// Returns what the user must still say about the 16-bit ones among examined photos; empty if nothing.
std::string depth_question(std::span<const PhotoFile> photos, const PixelSettings& settings);

}  // namespace bakeoff
