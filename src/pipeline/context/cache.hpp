// These functions find the cache, list what it holds, and make it smaller.
#pragma once

#include "base/os/files.hpp"

namespace bakeoff {

/// Returns BAKEOFF_CACHE, or a folder in the XDG cache. Throws InputError.
fs::path cache_folder();
/// Makes that folder and its parts, so that only this user can look into them.
fs::path open_cache();

struct CacheEntry {
  std::string kind;  ///< It is in words, such as "conversions".
  fs::path path;
  std::uint64_t bytes = 0;
  fs::file_time_type used;
};

/// The most recently used comes first. Only what bakeoff itself named counts, whatever else the folder holds.
std::vector<CacheEntry> list_cache(const fs::path& cache);

/// Removes the least recently used entries until the rest fit, and returns those that went. It needs no free
/// space. Throws Error while a run uses the cache, since its workers load their files again and again.
std::vector<CacheEntry> prune_cache(const fs::path& cache, std::uint64_t max_bytes);

void mark_used(const fs::path& entry);

}  // namespace bakeoff
