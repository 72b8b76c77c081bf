// What one command works with: its files, its processes and the machine.
#pragma once

#include "engine/devices.hpp"
#include "engine/progress.hpp"
#include "os/hashes.hpp"
#include "os/probe.hpp"
#include "os/process.hpp"
#include "os/scratch.hpp"

namespace bakeoff {

class Context {
 public:
  /// Reads BAKEOFF_CACHE and BAKEOFF_SYSTEM_ROOT. Takes over the process's signals, so make only one.
  explicit Context(Progress& progress);

  /// Copies a child's log out of the scratch folder, with `reason` as its last line. Empty if that fails.
  std::string keep_log(const fs::path& log, const std::string& reason);

  Progress& progress;
  const Stopwatch watch;
  const fs::path home;  ///< The installation: bin/, backends/, include/ and the Python package.
  const fs::path cache;
  const FileHashes hashes;
  const Probe probe;
  const Machine machine;
  Scratch scratch;
  Supervisor supervisor;
  Devices devices;
  std::map<std::string, std::string> environment;  ///< For every child.
};

}  // namespace bakeoff
