#include "base/os/memory.hpp"

#include <unistd.h>
#include <sstream>

#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

std::uint64_t resident_bytes(pid_t process) {
  std::uint64_t mapped_pages = 0, resident_pages = 0;
  std::istringstream(read_text(fmt::format("/proc/{}/statm", process)).value_or("")) >> mapped_pages >>
      resident_pages;
  return resident_pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
}

std::uint64_t family_resident_bytes(pid_t process) {
  std::uint64_t bytes = resident_bytes(process);
  for (const fs::path& thread : glob(fmt::format("/proc/{}/task/*", process), std::nothrow)) {
    std::istringstream children(read_text(thread / "children").value_or(""));
    for (pid_t child = 0; children >> child;) bytes += family_resident_bytes(child);
  }
  return bytes;
}

}  // namespace bakeoff
