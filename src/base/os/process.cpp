#include "base/os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// Runs in the child. The driver has one thread, so more than async-signal-safe calls are allowed here.
[[noreturn]] void become(const Command& command, int log, int socket, pid_t driver) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != driver) ::_exit(127);
  // Above the numbers about to be assigned, so that no dup2 closes a descriptor that is still needed.
  log = ::fcntl(log, F_DUPFD_CLOEXEC, child_socket + 1);
  socket = ::fcntl(socket, F_DUPFD_CLOEXEC, child_socket + 1);
  const int null = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (null < 0 || log < 0 || socket < 0) ::_exit(127);
  ::dup2(null, STDIN_FILENO);
  ::dup2(log, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  if (command.talks_on_stdio) {
    ::dup2(socket, STDIN_FILENO);
    ::dup2(socket, STDOUT_FILENO);
  } else {
    ::dup2(socket, child_socket);
  }

  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  const rlimit no_core_file{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  std::vector<std::string> hidden;
  for (char** entry = environ; !command.hidden_prefix.empty() && *entry != nullptr; ++entry) {
    if (const std::string_view text = *entry; text.starts_with(command.hidden_prefix))
      hidden.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : hidden) ::unsetenv(name.c_str());
  for (const auto& [name, value] : command.environment) ::setenv(name.c_str(), value.c_str(), 1);

  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const auto& argument : command.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  ::execv(command.arguments.front().c_str(), arguments.data());
  ::dprintf(STDERR_FILENO, "cannot start %s: %s\n", command.arguments.front().c_str(),
            last_os_error().c_str());
  ::_exit(127);
}

}  // namespace

std::string Exit::describe() const {
  if (memory_limit)
    return fmt::format("was ended because the run needed more than the {} of --max-memory",
                       format_bytes(*memory_limit));
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = ::sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was killed by signal {}", signal);
  return fmt::format("was killed by SIG{}{}", name, signal == SIGKILL ? " (out of memory?)" : "");
}

Process::Process(Supervisor& supervisor, const Command& command) : supervisor_(supervisor) {
  const Descriptor log(::open(command.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
  if (!log) throw Error("cannot write {}: {}", command.log.string(), last_os_error());
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot make a socket: {}", last_os_error());
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);

  const pid_t driver = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw Error("cannot start a process: {}", last_os_error());
  if (pid_ == 0) {
    command.talks_on_stdio ? ::setsid() : ::setpgid(0, 0);
    supervisor.guardian_.watch(::getpid());
    become(command, log.get(), far_end.get(), driver);
  }
  // Both sides make the group, so that it exists whichever runs first. But a group's leader cannot make a
  // session.
  if (!command.talks_on_stdio) ::setpgid(pid_, pid_);
  supervisor_.children_.insert(pid_);
  supervisor_.running_groups_.insert(pid_);
}

Process::~Process() {
  // The leader is reaped last: until then, no other process can take its group's number.
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT));
  supervisor_.guardian_.forget(pid_);
  supervisor_.running_groups_.erase(pid_);
  supervisor_.children_.erase(pid_);
  ::waitpid(pid_, nullptr, 0);
}

void Process::stop() {
  supervisor_.enforce_memory_limit();
  if (supervisor_.running_groups_.erase(pid_) == 0) return;
  ::kill(-pid_, SIGSTOP);
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT));
}

void Process::resume() {
  if (supervisor_.running_groups_.insert(pid_).second) ::kill(-pid_, SIGCONT);
}

std::optional<Exit> Process::exit() const {
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) return Exit{.code = info.si_status};
  const bool was_too_large = contains(supervisor_.ended_for_memory_, pid_);
  return Exit{0, info.si_status,
              was_too_large ? std::optional(supervisor_.memory_limit.bytes) : std::nullopt};
}

std::optional<Exit> Process::wait(double seconds) const {
  Deadline deadline(supervisor_, seconds);
  while (!exit() && deadline.remaining_s() > 0) supervisor_.wait(-1, 0, deadline.remaining_s());
  return exit();
}

}  // namespace bakeoff
