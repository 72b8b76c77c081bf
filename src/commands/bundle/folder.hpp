// These functions keep the list of a bundle's hashes, and put its folder in place whole.
#pragma once

#include "base/os/files.hpp"

namespace bakeoff {

inline constexpr int bundle_format = 2;

void write_text(const fs::path& path, const std::string& text);
/// Makes the folders above `to`. Links are followed, so that the bundle can be moved.
void copy_in(const fs::path& file, const fs::path& to);

/// Writes bundle.json, with the hash of every file under `folder`. `parts` are subfolders that are bundles.
void write_contents(const fs::path& folder, const std::vector<std::string>& parts = {});

bool is_bundle(const fs::path& folder);

/// Returns the folders that hold a model each. Throws InputError if it is no bundle, and Error if it is
/// damaged.
std::vector<fs::path> check_files(const fs::path& folder);

/// Throws InputError unless the folder can be made, is empty, or holds nothing but an untouched bundle.
void require_replaceable(const fs::path& folder);

/// A hidden folder beside the target, which is removed unless it is committed. What it replaces passes its
/// modes on.
class StagedFolder {
 public:
  StagedFolder(const fs::path& target);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  const fs::path& path() const { return path_; }
  void commit();

 private:
  fs::path target_, path_;
};

}  // namespace bakeoff
