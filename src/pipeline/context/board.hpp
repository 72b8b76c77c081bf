// A BoardWatch follows a Raspberry Pi's throttling. The kernel wipes the firmware's memory of it every two
// seconds, so it has to be read while the race goes on.
#pragma once

#include "base/os/probe.hpp"
#include "base/os/scratch.hpp"
#include "base/os/supervisor.hpp"

namespace bakeoff {

class BoardWatch {
 public:
  BoardWatch(const Probe& probe, Supervisor& supervisor, Scratch& scratch)
      : probe_(probe), supervisor_(supervisor), scratch_(scratch) {}

  /// Forgets what it has seen, and takes a first reading.
  void begin();
  /// Takes a reading, unless the last one is less than a second old. Call it while nothing is timed.
  void poll();
  /// Takes a reading, and returns its bits 0 to 3, with whatever has happened since the last one.
  std::optional<std::uint32_t> read();
  /// Returns Conditions::board_throttle_flags for the time from `begin` to the last reading.
  std::optional<std::uint32_t> flags() const { return flags_; }

 private:
  std::optional<std::uint32_t> ask_firmware();

  const Probe& probe_;
  Supervisor& supervisor_;
  Scratch& scratch_;
  std::optional<fs::path> program_ = find_on_path("vcgencmd");
  std::optional<std::uint32_t> flags_, last_;
  Stopwatch since_read_;
};

}  // namespace bakeoff
