#include "base/os/supervisor.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include <unistd.h>
#include "base/core/error.hpp"
#include "base/core/lists.hpp"

namespace bakeoff {

namespace {

/// A process can fill about 100 MB in this time.
constexpr double weighing_period_s = 0.05;

}  // namespace

Supervisor::Supervisor(const fs::path& scratch, const Clock& clock, std::function<void()> on_idle)
    : guardian_(scratch), on_idle_(std::move(on_idle)), clock_(clock) {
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
  const auto timeout_ms = static_cast<int>(
      std::ceil(std::clamp(seconds, 0.0, memory_limit.is_given ? weighing_period_s : 1.0) * 1000));
  if (::poll(watched.data(), watched.size(), timeout_ms) == 0 && on_idle_) on_idle_();
  if (since_weighed_.seconds() >= weighing_period_s) enforce_memory_limit();
  take_signals();
}

/// Only a running child can have grown, since each is weighed before it is stopped.
void Supervisor::enforce_memory_limit() {
  if (!memory_limit.is_given) return;
  std::uint64_t total = resident_bytes(::getpid()).all;
  std::pair<std::uint64_t, pid_t> largest{0, 0};
  for (const pid_t child : children_) {
    if (contains(ended_for_memory_, child)) continue;
    const std::uint64_t bytes = family_resident_bytes(child);
    total += bytes;
    if (running_groups_.contains(child)) largest = std::max(largest, {bytes, child});
  }
  since_weighed_.lap();
  if (total <= memory_limit.bytes || largest.first == 0) return;
  ::kill(-largest.second, SIGKILL);
  ended_for_memory_.push_back(largest.second);
}

void Supervisor::take_signals() {
  signalfd_siginfo info{};
  while (::read(signals_.get(), &info, sizeof info) > 0) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGTSTP) {
      suspend();
    } else if (signal == SIGCONT) {
      ++suspensions_;
      since_resumed_.lap();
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
