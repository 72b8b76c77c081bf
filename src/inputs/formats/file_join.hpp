// This file pairs the names in a table's column with the files that they stand for.
#pragma once

#include <string>
#include <vector>

namespace bakeoff {

struct FileJoin {
  std::vector<std::vector<std::size_t>> rows;  ///< Each file has the rows whose names stand for it.
  std::size_t named = 0;                       ///< This many files have any.
  std::size_t looseness = 0;                   ///< It is 0 if every name is spelt as its file is.
};

/// `files` are paths within a folder. A name may have more or fewer folders in front, but no others. Where no
/// name is spelt as the file is, another letter case will do, and then another extension or none.
FileJoin join_files(const std::vector<std::string>& names, const std::vector<std::string>& files);

/// Returns whether it ends in a dot and a few letters.
bool has_extension(const std::string& name);

}  // namespace bakeoff
