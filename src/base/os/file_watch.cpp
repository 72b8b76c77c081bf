#include "base/os/file_watch.hpp"

#include <sys/stat.h>

#include "base/core/error.hpp"

namespace bakeoff {

std::string stamp_of(const fs::path& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) return "";
  return fmt::format("{:x}-{:x}-{}-{}.{}-{}.{}", facts.st_dev, facts.st_ino, facts.st_size,
                     facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec,
                     facts.st_ctim.tv_nsec);
}

void FileWatch::add(const fs::path& path) {
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) stamps_.try_emplace(path, stamp_of(path));
}

void FileWatch::require_unchanged() const {
  for (const auto& [path, stamp] : stamps_) {
    if (stamp_of(path) != stamp)
      throw InputError(
          "{} changed during the run, so nothing that came of it was kept; run again on a copy that stays as "
          "it is",
          path.string());
  }
}

}  // namespace bakeoff
