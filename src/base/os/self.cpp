#include "base/os/self.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <sstream>
#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {
namespace {

/// Returns false if the thread may not run there.
bool move_thread(pid_t thread, int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || ::sched_getaffinity(thread, sizeof allowed, &allowed) != 0 || !CPU_ISSET(cpu, &allowed))
    return false;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  ::sched_setaffinity(thread, sizeof one, &one);
  ::sched_setaffinity(thread, sizeof allowed, &allowed);
  return true;
}

/// It is field 39 of proc_pid_stat(5). The second field is a name, which may have spaces.
std::optional<std::int64_t> last_cpu_of(const fs::path& thread) {
  const std::string stat = read_text(thread / "stat").value_or("");
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  return fields.size() > 37 ? parse_integer(fields[37]) : std::nullopt;
}

}  // namespace

double process_cpu_s() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

double process_waited_s() {
  double all_ns = 0;
  for (const fs::path& thread : glob("/proc/self/task/*", std::nothrow)) {
    double running_ns = 0, waiting_ns = 0;
    std::istringstream(read_text(thread / "schedstat").value_or("")) >> running_ns >> waiting_ns;
    all_ns += waiting_ns;
  }
  return all_ns * 1e-9;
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
  const int left = current_cpu();
  if (cpu < 0 || cpu == left || !move_thread(0, cpu)) return;
  for (const fs::path& thread : glob("/proc/self/task/*", std::nothrow)) {
    const pid_t id = std::stoi(thread.filename());
    if (id != ::gettid() && last_cpu_of(thread) == cpu) move_thread(id, left);
  }
}

void* load_library(const std::string& path) {
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot load {}", ::dlerror());
  return library;
}

std::map<std::string, std::string> libraries_needed_by(const std::string& path) {
  const auto map_of = [](const std::string& name) {
    link_map* map = nullptr;
    if (::dlinfo(load_library(name), RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0)
      throw Error("{}", ::dlerror());
    return map;
  };
  constexpr std::array of_the_system{"libc.",  "libm.",      "libdl.",    "libpthread.",
                                     "librt.", "libstdc++.", "libgcc_s.", "ld-"};
  std::map<std::string, std::string> found;
  for (std::vector<std::string> waiting{path}; !waiting.empty();) {
    const link_map* map = map_of(waiting.back());
    waiting.pop_back();
    const char* names = nullptr;
    for (const auto* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
      // glibc has made this offset an address by now.
      if (entry->d_tag == DT_STRTAB)
        names = reinterpret_cast<const char*>(entry->d_un.d_ptr);  // NOLINT(performance-no-int-to-ptr)
    }
    for (const auto* entry = map->l_ld; entry->d_tag != DT_NULL && names != nullptr; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      const std::string name = names + entry->d_un.d_val;
      if (std::ranges::none_of(of_the_system, [&](const char* start) { return name.starts_with(start); }) &&
          found.emplace(name, map_of(name)->l_name).second)
        waiting.push_back(name);
    }
  }
  return found;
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
