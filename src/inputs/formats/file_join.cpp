#include "inputs/formats/file_join.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <unordered_map>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"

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

std::string pairing_key(const fs::path& relative) {
  fs::path key;
  for (const fs::path& part : relative.parent_path()) {
    if (!contains(std::array{"images", "labels", "masks"}, lower_case(part))) key /= part;
  }
  return key / relative.stem();
}

}  // namespace

std::vector<fs::path> files_below(const fs::path& folder, int levels) {
  std::vector<fs::path> files;
  for (fs::path& path : glob(folder / "*")) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(std::move(path));
    } else if (levels > 0) {
      append(files, files_below(path, levels - 1));
    }
  }
  return files;
}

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

std::vector<fs::path> label_files(const fs::path& folder, const std::string& extension,
                                  const std::vector<std::string>& samples) {
  std::vector<fs::path> files = files_below(folder);
  if (!extension.empty())
    std::erase_if(files, [&](const fs::path& file) { return lower_case(file.extension()) != extension; });
  std::map<std::string, std::size_t> stems;
  for (const fs::path sample : samples) ++stems[sample.stem()];
  std::map<std::string, std::vector<fs::path>> by_key, by_stem, by_start;
  for (const fs::path& file : files) {
    const std::string stem = file.stem();
    by_key[pairing_key(file.lexically_relative(folder))].push_back(file);
    by_stem[stem].push_back(file);
    // The longest sample's name that it begins with is its own.
    std::size_t mark = stems.contains(stem) ? stem.npos : stem.find_last_of("_-.");
    while (mark != stem.npos && !stems.contains(stem.substr(0, mark)))
      mark = mark == 0 ? stem.npos : stem.find_last_of("_-.", mark - 1);
    if (mark != stem.npos) by_start[stem.substr(0, mark)].push_back(file);
  }
  return mapped(samples, [&](const fs::path& sample) {
    const std::string stem = sample.stem();
    std::vector<fs::path> found = by_key[pairing_key(sample)];
    if (found.empty() && stems[stem] == 1) found = by_stem[stem].empty() ? by_start[stem] : by_stem[stem];
    if (found.size() > 1)
      throw InputError("both {} and {} could label {}", found[0].string(), found[1].string(),
                       sample.string());
    return found.empty() ? fs::path() : found.front();
  });
}

}  // namespace bakeoff
