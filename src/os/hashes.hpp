// Content hashes of files, remembered so that a large file is read once for as long as it is unchanged.
#pragma once

#include "os/files.hpp"

namespace bakeoff {

class FileHashes {
 public:
  /// `folder` keeps the hashes between runs. If it cannot be written, they are computed each time.
  explicit FileHashes(fs::path folder) : folder_(std::move(folder)) {}

  /// In bounded memory. Throws InputError.
  std::string of_file(const fs::path& path) const;
  /// Of the names and contents of the files under `folder` that `include` accepts.
  std::string of_folder(const fs::path& folder, const std::function<bool(const fs::path&)>& include) const;

  /// Of each path's name, and of the file or the whole folder there if it can be read.
  std::string of_paths(const std::vector<fs::path>& paths) const;

 private:
  fs::path folder_;
};

}  // namespace bakeoff
