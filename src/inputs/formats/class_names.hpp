// ClassNames holds the names of a model's classes, and the words that stand for each.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace bakeoff {

class ClassNames {
 public:
  ClassNames() = default;
  /// `are_given` means that the names are the user's, and were not found with the model.
  ClassNames(std::vector<std::string> names, bool are_given);

  const std::vector<std::string>& all() const { return names_; }
  bool are_given() const { return are_given_; }
  /// A class goes by its whole name; or else, in any letter case and punctuation, by that, by one of its
  /// synonyms between commas, or by a first word such as a WordNet id. Several classes may go by one word.
  std::vector<std::int64_t> numbers_of(const std::string& word) const;
  bool knows(const std::string& word) const { return !numbers_of(word).empty(); }

 private:
  using Numbers = std::map<std::string, std::vector<std::int64_t>>;

  std::vector<std::string> names_;
  bool are_given_ = false;
  Numbers exact_, whole_, parts_;
};

/// A line for each class. Throws InputError.
std::vector<std::string> read_class_names(const std::filesystem::path& path);

}  // namespace bakeoff
