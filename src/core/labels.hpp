// The classes of a data set's samples.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bakeoff {

/// How the class numbers relate to the model's.
enum class Numbering {
  given,         ///< They are the model's.
  alphabetical,  ///< Of folders' names, which holds if every class has a folder.
  none,          ///< They only stand for the names.
};

struct Labels {
  std::vector<std::int64_t> classes;  ///< One for each sample.
  std::vector<std::string> names;     ///< By class number. May be empty.
  Numbering numbering = Numbering::given;
  /// Where each sample stands in the user's data. Empty if none was left out.
  std::vector<std::size_t> positions;
  std::vector<std::string> files;  ///< By that position, if each sample is a file.

  std::size_t position_of(std::size_t sample) const { return positions.empty() ? sample : positions[sample]; }
  std::string name_of(std::size_t sample) const {
    return files.empty() ? std::to_string(position_of(sample)) : files[position_of(sample)];
  }
};

}  // namespace bakeoff
