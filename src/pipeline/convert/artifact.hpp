// An artifact is a file that a worker can load. The cache keeps those that were converted.
#pragma once

#include "base/os/hashes.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

struct Artifact {
  fs::path path;
  std::string key;          ///< A hash of everything that went into it.
  std::uint64_t bytes = 0;  ///< Its side files count too.
  double convert_s = 0;     ///< All the steps that made it took this long.
  bool cached = true;       ///< None of those steps ran in this run.
  bool is_faithful = true;  ///< Every one of those steps is; see Step::is_faithful.
  std::vector<std::string> route;
  std::vector<std::string> notes;
  StringMap facts;
};

/// The cache's own file in each entry's folder.
inline constexpr const char* entry_file = ".entry.json";

/// An entry is a folder that appears by one rename, and is checked against its hash whenever it is used.
class ArtifactCache {
 public:
  ArtifactCache(fs::path folder, const FileHashes& hashes) : folder_(std::move(folder)), hashes_(hashes) {}

  /// A damaged entry is removed and not found.
  std::optional<Artifact> find(const std::string& key) const;
  /// Moves `made`, whose `path` lies directly in a folder of its own on the cache's file system, into the
  /// cache. If another run got there first, its entry is returned.
  Artifact store(const Artifact& made) const;

 private:
  fs::path folder_;
  const FileHashes& hashes_;
};

/// Returns the size of every file under the folder, or of the one file if `path` is one.
std::uint64_t bytes_under(const fs::path& path);

}  // namespace bakeoff
