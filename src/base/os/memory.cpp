#include "base/os/memory.hpp"

#include <unistd.h>
#include <sstream>

#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

ResidentBytes resident_bytes(pid_t process) {
  std::uint64_t virtual_pages = 0, resident_pages = 0, mapped_pages = 0;
  std::istringstream(read_text(fmt::format("/proc/{}/statm", process)).value_or("")) >> virtual_pages >>
      resident_pages >> mapped_pages;
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return {resident_pages * page, mapped_pages * page};
}

std::uint64_t family_resident_bytes(pid_t process) {
  std::uint64_t bytes = resident_bytes(process).all;
  for (const fs::path& thread : glob(fmt::format("/proc/{}/task/*", process), std::nothrow)) {
    std::istringstream children(read_text(thread / "children").value_or(""));
    for (pid_t child = 0; children >> child;) bytes += family_resident_bytes(child);
  }
  return bytes;
}

}  // namespace bakeoff
