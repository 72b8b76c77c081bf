// These functions read, map, list and atomically replace files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

namespace fs = std::filesystem;

/// Returns nothing if the file cannot be read. It works on /proc and /sys, whose files have no size.
std::optional<std::string> read_text(const fs::path& path);
/// A whole regular file, in a buffer that can serve many. Throws InputError with the cause alone.
std::string_view read_into(std::string& buffer, const fs::path& path, std::size_t max_bytes);

/// Returns at most the last `max_bytes`, which are none if the file cannot be read.
std::string read_tail(const fs::path& path, std::size_t max_bytes);

/// A file mapped read-only: only the pages that are touched take memory.
class MappedFile {
 public:
  /// `sparse` keeps the system from reading ahead, for a reader that skips most of the file.
  enum class Access { whole, sparse };
  explicit MappedFile(const fs::path& path,
                      Access access = Access::whole);  ///< Throws InputError with the cause.
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  /// Gives back the pages that were touched, which can be 2 MB for one byte. The text stays valid.
  void release() const;
  std::string_view text() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

/// Returns what the folder holds, sorted by name with 2 before 10; empty if there is no such folder. Throws
/// InputError if there is one and it cannot be read.
std::vector<fs::path> list_folder(const fs::path& folder);
/// The paths that match `pattern`, where `*` may stand in the last part only. Throws as `list_folder` does.
std::vector<fs::path> glob(const fs::path& pattern);
/// The same where a folder that cannot be read is as good as none.
std::vector<fs::path> glob(const fs::path& pattern, std::nothrow_t);
/// Puts the home folder in place of a leading "~/".
fs::path with_home(const std::string& path);

/// Throws InputError unless `replace_file` can be expected to work. Changes nothing.
void require_writable(const fs::path& path);
/// Throws InputError if a file is there whose contents are neither empty nor an earlier output. `what` says
/// what such an output is, as in "a record".
void require_no_loss(const fs::path& path, std::string_view what,
                     const std::function<bool(std::string_view)>& is_earlier_output);
/// Readers see the old file or the whole new one, which keeps the old one's mode. A device, a pipe or an open
/// descriptor is appended to.
void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write);
void append_to_file(const fs::path& path, const std::function<void(std::ostream&)>& write);
/// Gives `to` the mode of `from`, and its owner and group where that is allowed. Does nothing if either is
/// missing.
void copy_access(const fs::path& from, const fs::path& to);

/// Swaps two files or folders, in one step where the file system can. Throws Error.
void exchange_paths(const fs::path& first, const fs::path& second);
/// A mount point cannot be renamed or replaced.
bool is_mount_point(const fs::path& folder);
/// Returns whether a relative path, by its text, names something within its folder.
bool stays_inside(const fs::path& path);

fs::path executable_path();
std::optional<fs::path> find_on_path(std::string_view program);
/// Returns nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const std::string& name);

}  // namespace bakeoff
