// The scratch folder holds a run's temporary files, and does not outlive it for long however it ends.
#pragma once

#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

/// Returns the file beside a scratch folder that holds the name of its machine.
fs::path lock_file_of(const fs::path& scratch);

/// Removes the abandoned folders under `parent`. While it lives, no new one is made there.
class ScratchSweep {
 public:
  explicit ScratchSweep(const fs::path& parent);
  bool found_live_run() const { return found_live_run_; }

 private:
  Descriptor lock_;
  bool found_live_run_ = false;
};

/// The owner locks the folder and its lock file, and the next run on its machine removes a folder without
/// those locks. NFS shows other machines only the lock on the file, and with some options not even that, so
/// they leave a folder alone until it has been idle for a week.
class Scratch {
 public:
  /// Makes a folder under `parent`, and removes the abandoned ones there.
  explicit Scratch(const fs::path& parent);
  ~Scratch();

  const fs::path& path() const { return path_; }
  /// A path inside that has not been handed out before.
  fs::path fresh(std::string_view suffix);
  /// Throws Error if nothing more can be written. A child that leaves no result may have had no room to.
  void require_room() const;

 private:
  fs::path path_;
  Descriptor file_lock_, folder_lock_;
  std::size_t handed_out_ = 0;
};

}  // namespace bakeoff
