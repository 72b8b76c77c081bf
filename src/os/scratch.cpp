#include "os/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>

#include "core/error.hpp"

namespace bakeoff {
namespace {

Descriptor lock(const fs::path& folder, int mode) {
  Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return descriptor && ::flock(descriptor.get(), mode) == 0 ? std::move(descriptor) : Descriptor();
}

}  // namespace

ScratchSweep::ScratchSweep(const fs::path& parent) : lock_(lock(parent, LOCK_EX)) {
  for (const auto& folder : glob(parent / "run-*")) {
    std::error_code ignored;
    if (lock(folder, LOCK_EX | LOCK_NB)) {
      fs::remove_all(folder, ignored);
    } else if (fs::is_directory(folder, ignored)) {
      found_live_run_ = true;
    }
  }
}

Scratch::Scratch(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  // Keeps another run from sweeping the new folder in the moment before it is locked.
  const ScratchSweep sweep(parent);
  std::string name = (parent / "run-XXXXXX").string();
  if (error || ::mkdtemp(name.data()) == nullptr) {
    throw InputError("cannot write to {}: {}; set BAKEOFF_CACHE to a writable folder", parent.string(),
                     error ? error.message() : last_os_error());
  }
  path_ = name;
  lock_ = lock(path_, LOCK_EX);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::fresh(std::string_view suffix) {
  return path_ / fmt::format("{}{}", ++handed_out_, suffix);
}

}  // namespace bakeoff
