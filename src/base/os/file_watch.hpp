// A FileWatch notices that a file which was read has been written to or replaced since.
#pragma once

#include <map>

#include "base/os/files.hpp"

namespace bakeoff {

/// The stamp changes whenever the file does, since no program can set the time of change. It is empty if
/// there is no file.
std::string stamp_of(const fs::path& path);

class FileWatch {
 public:
  /// Call it before reading the file. A folder is passed over, and a file that is watched already stays so.
  void add(const fs::path& path);
  void add(const FileWatch& other) { stamps_.insert(other.stamps_.begin(), other.stamps_.end()); }

  /// Throws InputError.
  void require_unchanged() const;

 private:
  std::map<fs::path, std::string> stamps_;
};

}  // namespace bakeoff
