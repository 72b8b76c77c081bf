#include "data/labels.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/arrays.hpp"
#include "data/table.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_names_bytes = 16 << 20;

Tensor from_one_hot(const Tensor& rows) {
  Tensor labels = Tensor::zeros(DType::int64, {rows.shape[0]});
  const std::size_t classes = rows.size() / labels.size();
  for (std::size_t row = 0; row < labels.size(); ++row) {
    std::size_t ones = 0, zeros = 0;
    for (std::size_t i = 0; i < classes; ++i) {
      const double value = rows.at(row * classes + i);
      zeros += value == 0 ? 1 : 0;
      ones += value == 1 ? 1 : 0;
      if (value == 1) labels.set(row, static_cast<double>(i));
    }
    if (ones != 1 || zeros + 1 != classes)
      throw InputError("--labels has shape {}; it needs one class a sample, as a number or a one-hot row",
                       format_shape(rows.shape));
  }
  return labels;
}

/// The name of the folder that each sample's file is in.
Tensor from_folders(const fs::path& path, const std::vector<std::string>& files) {
  if (files.empty())
    throw InputError("--labels {} is a folder, so --data must be a folder with one sample in each file",
                     path.string());
  std::multimap<std::string, std::string> classes_of;
  for (const auto& folder : glob(path / "*")) {
    for (const auto& file : list_folder(folder)) classes_of.emplace(file.filename(), folder.filename());
  }
  std::vector<std::string> names;
  for (const fs::path file : files) {
    const auto [first, last] = classes_of.equal_range(file.filename());
    const auto own =
        std::find_if(first, last, [&](const auto& entry) { return entry.second == file.parent_path(); });
    if (own == last && std::distance(first, last) != 1) {
      throw InputError("{} is in {} of the class folders in {}", file.string(),
                       first == last ? "none" : "several", path.string());
    }
    names.push_back((own == last ? first : own)->second);
  }
  return Tensor::of_strings({std::ssize(names)}, names);
}

Tensor from_file(const fs::path& path, std::size_t samples, const std::vector<std::string>& files) {
  Tensor labels =
      open_arrays_if_any(path).empty()
          ? parse_table(path, true, [&](std::string_view text) { return table_labels(text, samples, files); })
          : read_array(path);
  const std::size_t count = labels.shape.empty() || labels.size() == samples
                                ? labels.size()
                                : static_cast<std::size_t>(labels.shape[0]);
  if (count != samples)
    throw InputError("{} has {} for {}", path.string(), count_of(count, "label"),
                     count_of(samples, "sample"));
  return labels.size() == samples ? labels : from_one_hot(labels);
}

/// A class goes by its whole line, or else by a first word that is only its own, such as a WordNet id.
std::map<std::string, std::int64_t> numbers_by_name(const std::vector<std::string>& names) {
  std::map<std::string, std::int64_t> numbers, by_word;
  std::int64_t number = 0;
  for (const auto& name : names) {
    for (auto [map, key] :
         {std::pair(&numbers, name), std::pair(&by_word, name.substr(0, name.find_first_of(" \t,")))}) {
      if (!map->emplace(key, number).second) (*map)[key] = -1;
    }
    ++number;
  }
  numbers.merge(by_word);
  return numbers;
}

}  // namespace

std::vector<std::string> read_class_names(const fs::path& path) {
  try {
    const SheetText sheet = read_sheet_text(path, max_names_bytes);
    if (sheet.is_cut) throw InputError("it is larger than the limit of {}", format_bytes(max_names_bytes));
    if (trim(sheet.text).empty() || !is_utf8(sheet.text)) throw InputError("it has no lines of UTF-8 text");
    std::vector<std::string> names;
    for (const auto& line : split(trim(sheet.text), '\n')) names.emplace_back(trim(line));
    return names;
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

Labels read_labels(const fs::path& path, std::size_t samples, const std::vector<std::string>& files,
                   const std::optional<fs::path>& class_names) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  const Tensor found = is_folder ? from_folders(path, files) : from_file(path, samples, files);
  Labels labels{.names = class_names ? read_class_names(*class_names) : std::vector<std::string>{},
                .files = files};
  if (found.dtype != DType::string) {
    const auto classes = cast(found, DType::int64);
    if (!classes) throw InputError("{} has labels that are not whole numbers", path.string());
    for (const double number : classes->numbers())
      labels.classes.push_back(static_cast<std::int64_t>(std::clamp(number, -0x1p62, 0x1p62)));
    return labels;
  }

  const auto words = found.strings();
  const auto is_number = [](const std::string& word) { return parse_integer(word).has_value(); };
  const bool are_numbers = is_folder && std::ranges::all_of(words, is_number);
  if (!class_names && !are_numbers) {
    const std::set<std::string> sorted(words.begin(), words.end());
    labels.names = {sorted.begin(), sorted.end()};
    labels.numbering = is_folder ? Numbering::alphabetical : Numbering::none;
  }
  const auto numbers = numbers_by_name(labels.names);
  const bool by_number =
      are_numbers && !std::ranges::all_of(words, [&](const auto& word) { return numbers.contains(word); });
  for (const auto& word : words) {
    const auto named = numbers.find(word);
    if (!by_number && (named == numbers.end() || named->second < 0)) {
      throw InputError("{} has the class \"{}\", which is on {} of --class-names", path.string(), word,
                       named == numbers.end() ? "no line" : "several lines");
    }
    labels.classes.push_back(by_number ? parse_integer(word).value() : named->second);
  }
  return labels;
}

}  // namespace bakeoff
