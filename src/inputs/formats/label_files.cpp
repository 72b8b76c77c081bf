#include "inputs/formats/label_files.hpp"

#include <map>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {
namespace {

constexpr int label_folder_depth = 3;

std::string pairing_key(const fs::path& relative) {
  fs::path key;
  for (const fs::path& part : relative.parent_path()) {
    if (!contains(std::array{"images", "labels", "masks"}, lower_case(part))) key /= part;
  }
  return key / relative.stem();
}

void gather_labels(const fs::path& folder, int depth, const std::string& extension,
                   std::vector<fs::path>& files) {
  for (fs::path& path : glob(folder / "*")) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      if (depth > 0) gather_labels(path, depth - 1, extension, files);
    } else if (extension.empty() || lower_case(path.extension()) == extension) {
      files.push_back(std::move(path));
    }
  }
}

}  // namespace

std::vector<fs::path> label_files(const fs::path& folder, const std::string& extension,
                                  const std::vector<std::string>& samples) {
  std::vector<fs::path> files;
  gather_labels(folder, label_folder_depth, extension, files);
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
