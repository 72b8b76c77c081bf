// A file that a worker can load, and the cache that keeps the converted ones.
#pragma once

#include "os/files.hpp"
#include "worker/protocol.hpp"

namespace bakeoff {

struct Artifact {
  fs::path path;
  std::string key;          ///< A hash of everything that went into it.
  std::uint64_t bytes = 0;  ///< With its side files.
  double convert_s = 0;     ///< Of all the steps that made it.
  bool cached = true;       ///< None of those steps ran in this run.
  std::vector<std::string> route;
  std::vector<std::string> notes;
  Settings facts;
};

/// An entry is a folder that appears by one rename, and is checked against its hash whenever it is used.
class ArtifactCache {
 public:
  explicit ArtifactCache(fs::path folder) : folder_(std::move(folder)) {}

  /// A damaged entry is removed and not found.
  std::optional<Artifact> find(const std::string& key) const;
  /// Moves `made`, whose `path` lies directly in a folder of its own on the cache's file system, into the
  /// cache. If another run got there first, its entry is returned.
  Artifact store(const Artifact& made) const;

 private:
  fs::path folder_;
};

/// Of every file under the folder, and of the one file if `path` is one.
std::uint64_t bytes_under(const fs::path& path);

}  // namespace bakeoff
