// Reading, mapping, hashing and atomically replacing files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bakeoff {

namespace fs = std::filesystem;

/// Nothing if it cannot be read. Works on /proc and /sys, whose files have no size.
std::optional<std::string> read_text(const fs::path& path);
/// A whole regular file, in a buffer that can serve many. Throws InputError with the cause alone.
std::string_view read_into(std::string& buffer, const fs::path& path, std::size_t max_bytes);

/// At most the last `max_bytes`; empty if the file cannot be read.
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

/// What the folder holds, sorted by name with 2 before 10; empty if it cannot be listed.
std::vector<fs::path> list_folder(const fs::path& folder);
/// The paths that match `pattern`, where `*` may stand in the last part only.
std::vector<fs::path> glob(const fs::path& pattern);

/// Throws InputError unless `replace_file` can be expected to work. Changes nothing.
void require_writable(const fs::path& path);
/// Readers see the old file or the whole new one. A device or a pipe is written in place.
void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write);

/// Swaps two files or folders, in one step where the file system can. Throws Error.
void exchange_paths(const fs::path& first, const fs::path& second);
/// Such a folder cannot be renamed or replaced.
bool is_mount_point(const fs::path& folder);
/// Whether a relative path, by its text, names something within its folder.
bool stays_inside(const fs::path& path);

fs::path executable_path();
std::optional<fs::path> find_on_path(std::string_view program);
/// Nothing if it is unset or empty.
std::optional<std::string> environment_variable(const std::string& name);

}  // namespace bakeoff
