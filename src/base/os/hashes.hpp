// Hashes of files are remembered, so that a large file is read once for as long as it is unchanged.
#pragma once

#include "base/os/files.hpp"

namespace bakeoff {

class FileHashes {
 public:
  /// `folder` keeps the hashes between runs. If it cannot be written, they are computed each time.
  explicit FileHashes(fs::path folder) : folder_(std::move(folder)) {}

  /// It works in bounded memory, and throws InputError.
  std::string of_file(const fs::path& path) const;
  /// Hashes the names and contents of the files under `folder` that `include` accepts.
  std::string of_folder(const fs::path& folder, const std::function<bool(const fs::path&)>& include) const;

  /// Hashes each path's name, and the file or the whole folder there if it can be read.
  std::string of_paths(const std::vector<fs::path>& paths) const;

 private:
  fs::path folder_;
};

}  // namespace bakeoff
