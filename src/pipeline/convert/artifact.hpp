// An artifact is a file that a worker can load. The cache keeps those that were converted.
#pragma once

#include "pipeline/context/context.hpp"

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

/// An entry is a folder that appears by one rename, and is checked against its hash whenever it is used. A
/// damaged one is removed and not found.
std::optional<Artifact> find_artifact(const Context& context, const std::string& key);
/// Moves `made`, whose `path` lies directly in a folder of its own on the cache's file system, into the
/// cache. If another run got there first, its entry is returned.
Artifact store_artifact(const Context& context, Artifact made);

/// Returns the size of every file under the folder, or of the one file if `path` is one.
std::uint64_t bytes_under(const fs::path& path);

}  // namespace bakeoff
