#include "base/os/guardian.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <set>
#include <thread>

#include "base/core/error.hpp"
#include "base/os/scratch.hpp"

namespace bakeoff {
namespace {

[[noreturn]] void stand_guard(int socket, const fs::path& scratch) {
  ::setsid();
  ::prctl(PR_SET_NAME, "bakeoff-guard");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  // Holding the driver's output open would keep a reader of its pipe waiting.
  const int null = ::open("/dev/null", O_RDWR);
  for (int standard = 0; standard < 3 && null >= 0; ++standard) ::dup2(null, standard);

  std::set<pid_t> groups;
  for (pid_t message = 0; TEMP_FAILURE_RETRY(::recv(socket, &message, sizeof message, 0)) > 0;) {
    if (message > 0) groups.insert(message);
    if (message < 0) groups.erase(-message);
  }
  for (const pid_t group : groups) ::kill(-group, SIGKILL);
  // A process that is still dying may add a file while the folder is being removed.
  std::error_code error;
  for (int attempt = 0; attempt < 20; ++attempt) {
    fs::remove_all(scratch, error);
    if (!error) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  fs::remove(lock_file_of(scratch), error);
  ::_exit(0);
}

}  // namespace

Guardian::Guardian(const fs::path& scratch) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot make a socket: {}", last_os_error());
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw Error("cannot start a process: {}", last_os_error());
  if (pid_ == 0) {
    socket_ = Descriptor();
    stand_guard(far_end.get(), scratch);
  }
}

Guardian::~Guardian() {
  socket_ = Descriptor();
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

void Guardian::tell(pid_t message) const { ::send(socket_.get(), &message, sizeof message, MSG_NOSIGNAL); }

}  // namespace bakeoff
