#include "os/files.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/error.hpp"

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/descriptor.hpp"

namespace bakeoff {
namespace {

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

/// Behind a symlink, the file that it names is replaced and the link stays.
fs::path final_target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : target;
}

}  // namespace

std::optional<std::string> read_text(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

std::string_view read_into(std::string& buffer, const fs::path& path, std::size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0) throw InputError("{}", last_os_error());
  if (!S_ISREG(facts.st_mode)) throw InputError("it is not a regular file");
  if (static_cast<std::uint64_t>(facts.st_size) > max_bytes)
    throw InputError("it is larger than the limit of {}", format_bytes(max_bytes));
  const auto size = static_cast<std::size_t>(facts.st_size);
  if (buffer.size() < size) buffer.resize(size);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = ::read(file.get(), buffer.data() + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw InputError("{}", last_os_error());
    done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  return {buffer.data(), done};
}

std::string read_tail(const fs::path& path, std::size_t max_bytes) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return "";
  const auto count = std::min<std::streamoff>(file.tellg(), static_cast<std::streamoff>(max_bytes));
  std::string tail(static_cast<std::size_t>(count), '\0');
  file.seekg(-count, std::ios::end).read(tail.data(), count);
  return tail;
}

MappedFile::MappedFile(const fs::path& path, Access access) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0)
    throw InputError("cannot read {}: {}", path.string(), last_os_error());
  if (!S_ISREG(facts.st_mode)) {
    throw InputError("cannot read {}: it is {}", path.string(),
                     S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
  }
  if (facts.st_size == 0) return;
  void* address =
      ::mmap(nullptr, static_cast<std::size_t>(facts.st_size), PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED)
    throw InputError("cannot read {}: {}", path.string(), last_os_error());  // NOLINT
  address_ = address;
  size_ = static_cast<std::size_t>(facts.st_size);
  if (access == Access::sparse) ::madvise(address_, size_, MADV_RANDOM);
}

void MappedFile::release() const { ::madvise(address_, size_, MADV_DONTNEED); }

MappedFile::~MappedFile() {
  if (address_ != nullptr) ::munmap(address_, size_);
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths, [](const fs::path& left, const fs::path& right) {
    return ::strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return paths;
}

std::vector<fs::path> glob(const fs::path& pattern) {
  auto paths = list_folder(pattern.parent_path());
  std::erase_if(paths, [&](const fs::path& path) {
    return ::fnmatch(pattern.filename().c_str(), path.filename().c_str(), FNM_PERIOD) != 0;
  });
  return paths;
}

void require_writable(const fs::path& path) {
  if (path.empty()) throw InputError("cannot write a file with an empty name");
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || !path.has_filename())
    throw InputError("cannot write {}: it is a folder", path.string());
  const fs::path checked = is_stream(path) ? path : final_target(path).parent_path() / ".";
  if (::access(checked.c_str(), W_OK) != 0)
    throw InputError("cannot write {}: {}", path.string(), last_os_error());
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const bool in_place = is_stream(path);
  const fs::path target = in_place ? path : final_target(path);
  const fs::path partial =
      in_place ? path : target.parent_path() / fmt::format(".bakeoff-{}.partial", ::getpid());
  std::ofstream file(partial, std::ios::binary);
  if (file) write(file);
  file.close();
  if (file && (in_place || std::rename(partial.c_str(), target.c_str()) == 0)) return;
  const std::string cause = last_os_error();
  if (!in_place) ::unlink(partial.c_str());
  throw Error("cannot write {}: {}", path.string(), cause);
}

void exchange_paths(const fs::path& first, const fs::path& second) {
  if (::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0) return;
  // NFS and some others lack it.
  const fs::path aside = first.string() + "-aside";
  if ((errno != EINVAL && errno != ENOSYS) || std::rename(second.c_str(), aside.c_str()) != 0)
    throw Error("cannot replace {}: {}", second.string(), last_os_error());
  if (std::rename(first.c_str(), second.c_str()) != 0) {
    const std::string cause = last_os_error();
    std::rename(aside.c_str(), second.c_str());
    throw Error("cannot replace {}: {}", second.string(), cause);
  }
  std::rename(aside.c_str(), first.c_str());
}

bool is_mount_point(const fs::path& folder) {
  struct statx facts {};
  return ::statx(AT_FDCWD, folder.c_str(), 0, 0, &facts) == 0 &&
         (facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

bool stays_inside(const fs::path& path) {
  return !path.empty() && path.is_relative() && std::find(path.begin(), path.end(), "..") == path.end();
}

fs::path executable_path() { return fs::read_symlink("/proc/self/exe"); }

std::optional<fs::path> find_on_path(std::string_view program) {
  for (const auto& folder : split(environment_variable("PATH").value_or(""), ':')) {
    fs::path path = fs::path(folder) / program;
    if (path.is_absolute() && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace bakeoff
