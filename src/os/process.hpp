// A child process, in a process group of its own, that ends with its owner.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/supervisor.hpp"

namespace bakeoff {

/// Where a child finds its end of the socket to the driver.
inline constexpr int child_socket = 3;

struct Command {
  std::vector<std::string> arguments;              ///< The first is the program's path. No shell sees them.
  std::map<std::string, std::string> environment;  ///< On top of the driver's.
  fs::path log;                                    ///< Takes stdout and stderr, appended. Stdin is /dev/null.
  bool talks_on_stdio = false;                     ///< The socket is its stdin and stdout instead.
};

struct Exit {
  int code = 0;
  int signal = 0;  ///< Not 0 if a signal ended the process.

  bool succeeded() const { return code == 0 && signal == 0; }
  std::string describe() const;  ///< "exited with status 3", "was killed by SIGSEGV".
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

  /// How the leader ended, if it has.
  std::optional<Exit> exit() const;
  /// Nothing if it still runs after `seconds`.
  std::optional<Exit> wait(double seconds) const;

 private:
  Supervisor& supervisor_;
  Descriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace bakeoff
