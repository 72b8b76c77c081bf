#include "engine/cache.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "os/scratch.hpp"

namespace bakeoff {
namespace {

bool is_hash(std::string_view name) {
  return name.size() == Fingerprint().hex().size() && name.find_first_not_of("0123456789abcdef") == name.npos;
}

bool is_of_a_run(std::string_view name) { return name.starts_with("run-") && name.size() == 10; }

bool is_stamp(std::string_view name) {
  return std::ranges::count(name, '-') == 4 && name.find_first_not_of("0123456789abcdef.-") == name.npos;
}

struct Shelf {
  const char *folder, *kind;
  bool (*holds)(std::string_view name);
};

constexpr std::array shelves{
    Shelf{"artifacts", "conversions", is_hash}, Shelf{"received", "files sent over ssh", is_hash},
    Shelf{"tuning", "unfinished tunings", is_hash}, Shelf{"logs", "logs of faults", is_of_a_run},
    Shelf{"hashes", "hashes of large files", is_stamp}};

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

std::vector<CacheEntry> list_cache(const fs::path& cache) {
  std::vector<CacheEntry> entries;
  for (const Shelf& shelf : shelves) {
    for (const fs::path& path : list_folder(cache / shelf.folder)) {
      std::error_code gone;
      const auto used = fs::last_write_time(path, gone);
      if (!gone && shelf.holds(path.filename().string()))
        entries.push_back({shelf.kind, path, own_bytes(path), used});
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
