// A child process runs in a process group of its own, and ends with its owner.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/os/supervisor.hpp"

namespace bakeoff {

/// Where a child finds its end of the socket to the driver.
inline constexpr int child_socket = 3;

struct Command {
  std::vector<std::string> arguments;              ///< The first is the program's path. No shell sees them.
  std::map<std::string, std::string> environment;  ///< These variables are added to the driver's.
  fs::path log;  ///< Its stdout and stderr are appended here. Its stdin is /dev/null.
  /// The socket is its stdin and stdout instead, and it has no terminal on which it could ask anything.
  bool talks_on_stdio = false;
  std::string hidden_prefix;  ///< It does not get those of the driver's variables whose names begin so.
};

struct Exit {
  int code = 0;
  int signal = 0;                             ///< It is not 0 if a signal ended the process.
  std::optional<std::uint64_t> memory_limit;  ///< The supervisor has ended it to keep the run within this.

  bool succeeded() const { return code == 0 && signal == 0; }
  std::string describe() const;  ///< Returns "exited with status 3" or "was killed by SIGSEGV".
};

class Process {
 public:
  /// A program that cannot be started exits with status 127 and says why in its log.
  Process(Supervisor& supervisor, const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();  ///< Kills the whole group.

  int socket() const { return socket_.get(); }

  /// Stops the whole group, and returns once every thread of the leader has stopped or the leader has ended.
  void stop();
  void resume();

  /// Returns how the leader ended, if it has.
  std::optional<Exit> exit() const;
  /// Returns nothing if the process still runs after `seconds`.
  std::optional<Exit> wait(double seconds) const;

 private:
  Supervisor& supervisor_;
  Descriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace bakeoff
