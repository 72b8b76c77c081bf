#include "os/self.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "core/error.hpp"
#include "os/files.hpp"

namespace bakeoff {

double process_cpu_s() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::uint64_t process_peak_bytes() {
  // Not getrusage: its figure survives exec, and so includes the driver's memory.
  const std::string status = read_text("/proc/self/status").value_or("");
  const auto found = status.find("VmHWM:");
  return found == std::string::npos ? 0 : std::stoull(status.substr(found + 6)) * 1024;
}

void sleep_until_ns(std::int64_t time_ns) {
  [[maybe_unused]] static thread_local const int tightened = ::prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
  const timespec time{static_cast<time_t>(time_ns / 1'000'000'000),
                      static_cast<long>(time_ns % 1'000'000'000)};
  while (::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr) == EINTR) continue;
}

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  std::vector<int> cpus;
  if (::sched_getaffinity(0, sizeof set, &set) != 0) return {0};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

int current_cpu() { return ::sched_getcpu(); }

void move_to(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || cpu == current_cpu() || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
      !CPU_ISSET(cpu, &allowed))
    return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  ::sched_setaffinity(0, sizeof one, &one);
  ::sched_setaffinity(0, sizeof allowed, &allowed);
}

void* load_library(const std::string& path) {
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot load {}", ::dlerror());
  return library;
}

void* find_symbol(void* library, const char* name) {
  void* symbol = ::dlsym(library, name);
  if (symbol == nullptr) throw Error("{}", ::dlerror());
  return symbol;
}

std::size_t terminal_columns(int descriptor) {
  if (::isatty(descriptor) == 0 || environment_variable("TERM") == "dumb") return 0;
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace bakeoff
