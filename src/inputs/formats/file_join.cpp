#include "inputs/formats/file_join.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

using Spelling = std::string (*)(std::string);
using RowsByName = std::unordered_map<std::string, std::vector<std::size_t>>;

std::string as_written(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name.starts_with("./") ? name.substr(2) : name;
}

std::string in_lower_case(std::string name) { return lower_case(as_written(std::move(name))); }

std::string without_extension(std::string name) {
  if (has_extension(name)) name.resize(name.rfind('.'));
  return in_lower_case(std::move(name));
}

/// "b/c" and "c" for "a/b/c". No folder of samples is deep, so the longest are left out.
std::vector<std::string> tails_of(const std::string& path) {
  constexpr std::size_t most = 8;
  std::vector<std::string> tails;
  for (std::size_t at = path.size(); at-- > 0 && tails.size() < most;) {
    if (path[at] == '/') tails.insert(tails.begin(), path.substr(at + 1));
  }
  return tails;
}

std::vector<std::size_t> rows_for(const std::string& file, const RowsByName& whole, const RowsByName& tails) {
  if (whole.contains(file)) return whole.at(file);
  if (tails.contains(file)) return tails.at(file);
  for (const std::string& tail : tails_of(file)) {
    if (whole.contains(tail)) return whole.at(tail);
  }
  return {};
}

}  // namespace

bool has_extension(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == name.npos || dot + 1 == name.size() || name.size() - dot > 5) return false;
  return std::isalpha(static_cast<unsigned char>(name[dot + 1])) != 0 &&
         name.find_first_of("/ ", dot) == name.npos;
}

FileJoin join_files(const std::vector<std::string>& names, const std::vector<std::string>& files) {
  constexpr std::array<std::pair<Spelling, Spelling>, 4> spellings{{{as_written, as_written},
                                                                    {in_lower_case, in_lower_case},
                                                                    {in_lower_case, without_extension},
                                                                    {without_extension, without_extension}}};
  FileJoin join{.rows = std::vector<std::vector<std::size_t>>(files.size())};
  for (std::size_t step = 0; step < spellings.size() && join.named < files.size(); ++step) {
    const auto [of_name, of_file] = spellings[step];
    RowsByName whole, tails;
    for (std::size_t row = 0; row < names.size(); ++row) {
      const std::string name = of_name(names[row]);
      whole[name].push_back(row);
      for (const std::string& tail : tails_of(name)) tails[tail].push_back(row);
    }
    for (std::size_t file = 0; file < files.size(); ++file) {
      if (!join.rows[file].empty()) continue;
      join.rows[file] = rows_for(of_file(files[file]), whole, tails);
      if (join.rows[file].empty()) continue;
      ++join.named;
      join.looseness = step;
    }
  }
  return join;
}

}  // namespace bakeoff
