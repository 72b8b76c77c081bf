#include "base/os/files.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/core/error.hpp"

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/descriptor.hpp"

namespace bakeoff {
namespace {

/// A descriptor's name counts too, since the shell may have opened a file for appending behind it.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return (fs::is_other(status) && !fs::is_block_file(status)) || path == "/dev/stdout" ||
         path == "/dev/stderr" || path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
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
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    throw InputError("cannot read the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(paths, is_before_by_name, &fs::path::native);
  return paths;
}

std::vector<fs::path> glob(const fs::path& pattern) {
  auto paths = list_folder(pattern.parent_path());
  std::erase_if(paths, [&](const fs::path& path) {
    return ::fnmatch(pattern.filename().c_str(), path.filename().c_str(), FNM_PERIOD) != 0;
  });
  return paths;
}

std::vector<fs::path> glob(const fs::path& pattern, std::nothrow_t /*tag*/) {
  try {
    return glob(pattern);
  } catch (const InputError&) {
    return {};
  }
}

fs::path with_home(const std::string& path) {
  return path.starts_with("~/") ? environment_variable("HOME").value_or("~") + path.substr(1) : path;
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

void require_no_loss(const fs::path& path, std::string_view what,
                     const std::function<bool(std::string_view)>& is_earlier_output) {
  std::error_code ignored;
  if (is_stream(path) || !fs::exists(path, ignored)) return;
  const MappedFile file(path, MappedFile::Access::sparse);
  if (!file.text().empty() && !is_earlier_output(file.text()))
    throw InputError(
        "{} is not {} by bakeoff, and would be lost; name another file, or remove this one first",
        path.string(), what);
}

void append_to_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  if (file) write(file);
  file.close();
  if (!file) throw Error("cannot write {}: {}", path.string(), last_os_error());
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (is_stream(path)) return append_to_file(path, write);
  const fs::path target = final_target(path);
  const fs::path partial = target.parent_path() / fmt::format(".bakeoff-{}.partial", ::getpid());
  std::ofstream file(partial, std::ios::binary);
  copy_access(target, partial);
  try {
    if (file) write(file);
  } catch (...) {
    ::unlink(partial.c_str());
    throw;
  }
  file.close();
  if (file && std::rename(partial.c_str(), target.c_str()) == 0) return;
  const std::string cause = last_os_error();
  ::unlink(partial.c_str());
  throw Error("cannot write {}: {}", path.string(), cause);
}

void copy_access(const fs::path& from, const fs::path& to) {
  const int earlier_error = errno;
  if (struct stat facts{}; ::stat(from.c_str(), &facts) == 0) {
    const bool keeps_group = ::chown(to.c_str(), facts.st_uid, facts.st_gid) == 0 ||
                             ::chown(to.c_str(), static_cast<uid_t>(-1), facts.st_gid) == 0;
    // What one group was allowed must not pass to another.
    ::chmod(to.c_str(), facts.st_mode & (keeps_group ? 07777 : 0707));
  }
  errno = earlier_error;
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
