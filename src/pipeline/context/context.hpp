// A context holds the files, the processes and the facts of the machine that one command works with.
#pragma once

#include "base/os/hashes.hpp"
#include "base/os/probe.hpp"
#include "base/os/scratch.hpp"
#include "pipeline/context/board.hpp"
#include "pipeline/context/cache.hpp"
#include "pipeline/context/connection.hpp"
#include "pipeline/context/devices.hpp"
#include "pipeline/context/progress.hpp"

namespace bakeoff {

/// A context takes these from outside. Tests replace them.
struct Platform {
  fs::path home = executable_path().parent_path().parent_path();
  fs::path cache = open_cache();
  const Clock* clock = &real_clock;
  StartWorker start_worker = start_worker_process;
  std::optional<Machine> machine;  ///< Candidates are planned for this machine, if they race on another.
};

class Context {
 public:
  /// It takes over the process's signals, so make only one at a time.
  explicit Context(Progress& sink, const Platform& platform = {});

  Stopwatch stopwatch() const { return Stopwatch(clock); }
  /// Copies a child's log into the cache, ending in `reason`. The path is empty if that fails.
  std::string keep_log(const fs::path& log, const std::string& reason);

  Progress& progress;
  const Clock& clock;
  const Stopwatch watch{clock};
  const StartWorker start_worker;
  const fs::path home;  ///< The installation holds bin/, backends/, include/ and the Python package.
  const fs::path cache;
  const FileHashes hashes{cache / "hashes"};
  const Probe probe;
  const Machine machine;
  Scratch scratch{cache / "scratch"};
  Supervisor supervisor{scratch.path(), clock, [this] { progress.tick(); }};
  Devices devices{clock};
  BoardWatch board{probe, supervisor, scratch};
  StringMap environment;  ///< Every child process gets these variables.
};

}  // namespace bakeoff
