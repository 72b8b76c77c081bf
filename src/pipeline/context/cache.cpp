#include "pipeline/context/cache.hpp"

#include <algorithm>
#include <array>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/lists.hpp"
#include "base/os/scratch.hpp"

namespace bakeoff {
namespace {

bool is_hash(std::string_view name) {
  return name.size() == Fingerprint().hex().size() && name.find_first_not_of("0123456789abcdef") == name.npos;
}

bool is_of_a_run(std::string_view name) { return name.starts_with("run-") && name.size() == 10; }

bool is_stamp(std::string_view name) {
  return std::ranges::count(name, '-') == 4 && name.find_first_not_of("0123456789abcdef.-") == name.npos;
}

struct CacheFolder {
  const char *folder, *kind;
  bool (*holds)(std::string_view name);
};

constexpr std::array cache_folders{
    CacheFolder{"artifacts", "conversions", is_hash}, CacheFolder{"received", "files sent over ssh", is_hash},
    CacheFolder{"tuning", "unfinished tunings", is_hash}, CacheFolder{"logs", "logs of faults", is_of_a_run},
    CacheFolder{"hashes", "hashes of large files", is_stamp}};

/// Follows no link, and takes a file that vanishes meanwhile for empty.
std::uint64_t own_bytes(const fs::path& path) {
  std::error_code error;
  const auto status = fs::symlink_status(path, error);
  std::uint64_t bytes = fs::is_regular_file(status) ? fs::file_size(path, error) : 0;
  if (fs::is_directory(status)) {
    for (const auto& part : list_folder(path)) bytes += own_bytes(part);
  }
  return error ? 0 : bytes;
}

}  // namespace

fs::path cache_folder() {
  if (const auto folder = environment_variable("BAKEOFF_CACHE")) return fs::absolute(*folder);
  // The XDG specification says to ignore a relative path.
  if (const fs::path folder = environment_variable("XDG_CACHE_HOME").value_or(""); folder.is_absolute())
    return folder / "bakeoff";
  if (const auto folder = environment_variable("HOME")) return fs::absolute(*folder) / ".cache/bakeoff";
  throw InputError("there is no home folder for the cache; set BAKEOFF_CACHE");
}

fs::path open_cache() {
  fs::path cache = cache_folder();
  std::error_code ignored;  // The first write says what is wrong.
  fs::create_directories(cache, ignored);
  std::vector<fs::path> own{cache / "scratch"};
  for (const CacheFolder& part : cache_folders) own.push_back(cache / part.folder);
  // BAKEOFF_CACHE may name a folder that has other uses too.
  const auto is_own = [&](const fs::path& path) { return contains(own, path); };
  if (std::ranges::all_of(list_folder(cache), is_own)) fs::permissions(cache, fs::perms::owner_all, ignored);
  for (const fs::path& folder : own) {
    fs::create_directory(folder, ignored);
    fs::permissions(folder, fs::perms::owner_all, ignored);
  }
  return cache;
}

std::vector<CacheEntry> list_cache(const fs::path& cache) {
  std::vector<CacheEntry> entries;
  for (const CacheFolder& part : cache_folders) {
    for (const fs::path& path : list_folder(cache / part.folder)) {
      std::error_code gone;
      const auto used = fs::last_write_time(path, gone);
      if (!gone && part.holds(path.filename().string()))
        entries.push_back({part.kind, path, own_bytes(path), used});
    }
  }
  std::ranges::stable_sort(entries, std::greater{}, &CacheEntry::used);
  return entries;
}

std::vector<CacheEntry> prune_cache(const fs::path& cache, std::uint64_t max_bytes) {
  const ScratchSweep sweep(cache / "scratch");
  if (sweep.found_live_run()) throw Error("a run is using {}; prune it when that has ended", cache.string());
  std::vector<CacheEntry> removed;
  std::uint64_t total = 0;
  for (const CacheEntry& entry : list_cache(cache)) {
    total += entry.bytes;
    if (total <= max_bytes && max_bytes > 0) continue;
    std::error_code error;
    fs::remove_all(entry.path, error);
    if (error) throw Error("cannot remove {}: {}", entry.path.string(), error.message());
    removed.push_back(entry);
  }
  return removed;
}

void mark_used(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

}  // namespace bakeoff
