#include "base/os/hashes.hpp"

#include <sys/stat.h>

#include <chrono>
#include <fstream>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/file_watch.hpp"

namespace bakeoff {
namespace {

/// A smaller file is hashed in about the time that a look-up takes.
constexpr std::int64_t least_remembered_bytes = 1 << 20;

std::string hash_contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {}: {}", path.string(), last_os_error());
  Fingerprint blocks;
  std::vector<char> block(1 << 20);
  while (file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    blocks.add(hash_bytes(std::as_bytes(std::span(block).first(static_cast<std::size_t>(file.gcount())))));
  }
  if (file.bad()) throw InputError("cannot read {}: {}", path.string(), last_os_error());
  return blocks.hex();
}

/// Nothing for a small file, or one that changed so lately that a further write could get the same time.
std::optional<std::string> settled_stamp_of(const fs::path& path) {
  using namespace std::chrono;
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0 || facts.st_size < least_remembered_bytes) return std::nullopt;
  const auto age = system_clock::now().time_since_epoch() - seconds(facts.st_ctim.tv_sec) -
                   nanoseconds(facts.st_ctim.tv_nsec);
  if (age < (facts.st_ctim.tv_nsec == 0 ? 2000ms : 20ms)) return std::nullopt;
  return stamp_of(path);
}

}  // namespace

std::string FileHashes::of_file(const fs::path& path) const {
  const auto stamp = settled_stamp_of(path);
  // A hash that was written only in part is shorter.
  if (const auto known = stamp ? read_text(folder_ / *stamp) : std::nullopt;
      known && known->size() == Fingerprint().hex().size())
    return *known;
  std::string hash = hash_contents(path);
  if (stamp && stamp == stamp_of(path)) {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    std::ofstream(folder_ / *stamp) << hash;
  }
  return hash;
}

std::string FileHashes::of_paths(const std::vector<fs::path>& paths) const {
  Fingerprint parts;
  for (const fs::path& path : paths) {
    parts.add(path.string());
    try {
      parts.add(fs::is_directory(path) ? of_folder(path, [](const fs::path&) { return true; })
                                       : of_file(path));
    } catch (const std::exception&) {
      parts.add("unreadable");  // Whoever needs it says why.
    }
  }
  return parts.hex();
}

std::string FileHashes::of_folder(const fs::path& folder,
                                  const std::function<bool(const fs::path&)>& include) const {
  Fingerprint fingerprint;
  for (const auto& path : list_folder(folder)) {
    if (include(path))
      fingerprint.add(path.filename().string())
          .add(fs::is_directory(path) ? of_folder(path, include) : of_file(path));
  }
  return fingerprint.hex();
}

}  // namespace bakeoff
