// These functions list the samples' files, and pair them with a table's names or with files of labels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bakeoff {

/// Returns the files in a folder and up to `levels` below it, by name and without hidden ones.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder, int levels = 3);

struct FileJoin {
  std::vector<std::vector<std::size_t>> rows;  ///< Each file has the rows whose names stand for it.
  std::size_t named = 0;                       ///< This many files have any.
  std::size_t looseness = 0;                   ///< It is 0 if every name is spelt as its file is.
};

/// `files` are paths within a folder. A name may have more or fewer folders in front, but no others. Where no
/// name is spelt as the file is, another letter case will do, and then another extension or none.
FileJoin join_files(const std::vector<std::string>& names, const std::vector<std::string>& files);

/// A label's file is named as its sample is, or has a suffix as in "cat_mask.png". Folders named images,
/// labels or masks do not count. A sample without one gets an empty path. An empty `extension` stands for
/// any. Throws InputError where several would do.
std::vector<std::filesystem::path> label_files(const std::filesystem::path& folder,
                                               const std::string& extension,
                                               const std::vector<std::string>& samples);

/// Returns whether it ends in a dot and a few letters.
bool has_extension(const std::string& name);

}  // namespace bakeoff
