// These functions take out of a record what must not travel with a page or a bundle.
#pragma once

#include <set>
#include <span>

#include "results/record/record.hpp"

namespace bakeoff {

/// What only the machine knows of its own paths.
struct LocalFolders {
  std::vector<std::string> known;                  ///< The home folder is one. Their names may have spaces.
  std::function<bool(const std::string&)> exists;  ///< Tells a path from a name such as "/layer1/Conv".
};

/// Shortens each local path in a text to its last part, or to as many as tell it from the records' others.
class PathShortener {
 public:
  PathShortener(std::span<const Record> records, LocalFolders local);

  void operator()(std::string& text) const;
  /// Also drops the paths of logs, which are of no use elsewhere.
  void operator()(Record& record) const;

 private:
  void learn(const std::string& path);
  void learn_folders_of(const std::string& path);
  std::size_t folders_at(std::string_view text) const;

  std::function<bool(const std::string&)> exists_;
  /// Both are ordered so that a path comes before those that it begins with.
  std::map<std::string, std::string, std::greater<>> short_names_;
  std::set<std::string, std::greater<>> folders_;
};

/// Drops all that names samples or was computed from their values alone, and the command, which may do both.
/// `notes` are those to drop.
void forget_samples(Record& record, const std::vector<std::string>& notes);

}  // namespace bakeoff
