// Where the cache is, what it holds, and making it smaller.
#pragma once

#include "os/files.hpp"

namespace bakeoff {

/// BAKEOFF_CACHE, or a folder in the XDG cache. Throws InputError.
fs::path cache_folder();

struct CacheEntry {
  std::string kind;  ///< In words, such as "conversions".
  fs::path path;
  std::uint64_t bytes = 0;
  fs::file_time_type used;
};

/// The most recently used first. Only what bakeoff itself named counts, whatever else the folder holds.
std::vector<CacheEntry> list_cache(const fs::path& cache);

/// Removes the least recently used entries until the rest fit, and returns those that went. It needs no free
/// space. Throws Error while a run uses the cache, since its workers load their files again and again.
std::vector<CacheEntry> prune_cache(const fs::path& cache, std::uint64_t max_bytes);

void mark_used(const fs::path& entry);

}  // namespace bakeoff
