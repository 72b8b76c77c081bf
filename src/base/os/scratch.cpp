#include "base/os/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <fstream>

#include <sys/stat.h>
#include <sys/utsname.h>
#include <chrono>
#include <cstdio>
#include "base/core/error.hpp"

namespace bakeoff {
namespace {

/// A folder of another machine counts as in use for this long after its last change, and is kept for this
/// long.
constexpr std::chrono::hours foreign_use{1}, foreign_life{24 * 7};

Descriptor locked(const fs::path& path, int flags, int mode) {
  Descriptor descriptor(::open(path.c_str(), flags | O_CLOEXEC));
  return descriptor && ::flock(descriptor.get(), mode) == 0 ? std::move(descriptor) : Descriptor();
}

Descriptor lock_folder(const fs::path& folder, int mode) {
  return locked(folder, O_RDONLY | O_DIRECTORY, mode);
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

}  // namespace

fs::path lock_file_of(const fs::path& scratch) { return scratch.string() + ".lock"; }

ScratchSweep::ScratchSweep(const fs::path& parent) : lock_(lock_folder(parent, LOCK_EX)) {
  for (const auto& path : glob(parent / "run-*", std::nothrow)) {
    std::error_code ignored;
    const fs::path folder = fs::path(path).replace_extension();
    // A run that was killed as it began or ended may have left its lock file alone.
    const bool has_folder = fs::is_directory(folder, ignored);
    if (path != (has_folder ? folder : lock_file_of(folder)) || !fs::exists(path, ignored)) continue;
    const auto owner = read_text(lock_file_of(folder));
    const bool is_locked = (has_folder && !lock_folder(folder, LOCK_EX | LOCK_NB)) ||
                           (owner && !locked(lock_file_of(folder), O_RDWR, LOCK_EX | LOCK_NB));
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(path, ignored);
    const bool is_foreign = owner && *owner != host_name();
    found_live_run_ = found_live_run_ || is_locked || (is_foreign && age < foreign_use);
    if (is_locked || (is_foreign && age < foreign_life)) continue;
    fs::remove_all(folder, ignored);
    fs::remove(lock_file_of(folder), ignored);
  }
}

Scratch::Scratch(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  // This keeps the cache from being pruned in the moment before the new folder is there.
  const ScratchSweep sweep(parent);
  // The lock file comes first, so that no other machine ever sees the folder without it.
  std::string name = lock_file_of(parent / "run-XXXXXX");
  const int suffix = static_cast<int>(fs::path(name).extension().native().size());
  file_lock_ = Descriptor(error ? -1 : ::mkostemps(name.data(), suffix, O_CLOEXEC));
  path_ = fs::path(name).replace_extension();
  if (file_lock_) {
    ::flock(file_lock_.get(), LOCK_EX);
    ::dprintf(file_lock_.get(), "%s", host_name().c_str());
    ::fsync(file_lock_.get());
  }
  if (!file_lock_ || ::mkdir(path_.c_str(), S_IRWXU) != 0) {
    const std::string cause = error ? error.message() : last_os_error();
    if (file_lock_) fs::remove(name, error);
    throw InputError("cannot write to {}: {}; set BAKEOFF_CACHE to a writable folder", parent.string(),
                     cause);
  }
  folder_lock_ = lock_folder(path_, LOCK_EX);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  fs::remove(lock_file_of(path_), ignored);
}

void Scratch::require_room() const {
  const fs::path probe = path_ / "room";
  std::ofstream file(probe, std::ios::binary);
  file << std::string(64 << 10, 'x') << std::flush;
  const int error = errno;
  std::error_code ignored;
  fs::remove(probe, ignored);
  if (file) return;
  throw Error("cannot write to the cache in {}: {}; make room, or set BAKEOFF_CACHE to another folder",
              path_.parent_path().parent_path().string(),
              error == ENOSPC ? "its disk is full (No space left on device)"
                              : std::generic_category().message(error));
}

fs::path Scratch::fresh(std::string_view suffix) {
  return path_ / fmt::format("{}{}", ++handed_out_, suffix);
}

}  // namespace bakeoff
