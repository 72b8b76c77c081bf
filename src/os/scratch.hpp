// A run's temporary folder, which does not outlive the run for long however the run ends.
#pragma once

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace bakeoff {

/// Removes the abandoned folders under `parent`. While it lives, no new one is made there.
class ScratchSweep {
 public:
  explicit ScratchSweep(const fs::path& parent);
  bool found_live_run() const { return found_live_run_; }

 private:
  Descriptor lock_;
  bool found_live_run_ = false;
};

/// The owner holds a lock on the folder. Whoever next finds a folder without one removes it.
class Scratch {
 public:
  /// Makes a folder under `parent`, and removes the abandoned ones there.
  explicit Scratch(const fs::path& parent);
  ~Scratch();

  const fs::path& path() const { return path_; }
  /// A path inside that has not been handed out before.
  fs::path fresh(std::string_view suffix);

 private:
  fs::path path_;
  Descriptor lock_;
  std::size_t handed_out_ = 0;
};

}  // namespace bakeoff
