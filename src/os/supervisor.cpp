#include "os/supervisor.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include "core/error.hpp"

namespace bakeoff {

Supervisor::Supervisor(const fs::path& scratch, std::function<void()> on_idle)
    : guardian_(scratch), on_idle_(std::move(on_idle)) {
  // Workers are stopped and continued around every slice; that must not wake the driver.
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  action.sa_flags = SA_NOCLDSTOP;
  ::sigaction(SIGCHLD, &action, nullptr);

  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGTSTP, SIGCONT, SIGCHLD}) sigaddset(&taken, signal);
  ::sigaction(SIGHUP, nullptr, &action);
  if (action.sa_handler != SIG_IGN) sigaddset(&taken, SIGHUP);  // NOLINT: under nohup it stays ignored.
  ::sigprocmask(SIG_BLOCK, &taken, nullptr);
  signals_ = Descriptor(::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw Error("cannot listen for signals: {}", last_os_error());
}

void Supervisor::wait(int descriptor, short events, double seconds) {
  std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {descriptor, events, 0}}};
  const auto timeout_ms = static_cast<int>(std::ceil(std::clamp(seconds, 0.0, 1.0) * 1000));
  if (::poll(watched.data(), watched.size(), timeout_ms) == 0 && on_idle_) on_idle_();
  take_signals();
}

void Supervisor::take_signals() {
  signalfd_siginfo info{};
  while (::read(signals_.get(), &info, sizeof info) > 0) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGTSTP) {
      suspend();
    } else if (signal == SIGCONT) {
      ++suspensions_;
    } else if (signal != SIGCHLD) {
      throw Interrupted{signal};
    }
  }
}

void Supervisor::suspend() {
  for (const pid_t group : running_groups_) ::kill(-group, SIGSTOP);
  ::raise(SIGSTOP);
  for (const pid_t group : running_groups_) ::kill(-group, SIGCONT);
}

}  // namespace bakeoff
