#include "inputs/formats/class_names.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/sheet.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_names_bytes = 16 << 20;
constexpr const char* name_separators = " \t,:;=";

/// A number before or after the name, as in "2 bird" or "bird,2".
std::optional<std::pair<std::int64_t, std::string>> numbered_name(const std::string& line, bool is_first) {
  const std::size_t at = is_first ? line.find_first_of(name_separators) : line.find_last_of(name_separators);
  if (at == line.npos) return std::nullopt;
  const std::string before = line.substr(0, at), after = line.substr(at + 1);
  const auto number = parse_integer(is_first ? before : after);
  return number ? std::optional(std::pair(*number, simplified(is_first ? after : before))) : std::nullopt;
}

/// The lines' order numbers the classes, so numbers on the lines must not say otherwise.
void require_order(const std::vector<std::string>& lines, bool is_first) {
  std::vector<std::int64_t> numbers;
  std::set<std::string> names;
  for (const std::string& line : lines) {
    const auto numbered = numbered_name(line, is_first);
    if (!numbered) return;
    numbers.push_back(numbered->first);
    names.insert(numbered->second);
  }
  const auto [least, most] = std::ranges::minmax(numbers);
  if (least < 0 || least > 1 || most - least + 1 != std::ssize(lines) || 2 * names.size() <= lines.size())
    return;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (numbers[line] - least != static_cast<std::int64_t>(line))
      throw InputError(
          "line {} is \"{}\", and the order of the lines numbers the classes; sort them by their numbers",
          line + 1, lines[line]);
  }
}

}  // namespace

ClassNames::ClassNames(std::vector<std::string> names, bool are_given)
    : names_(std::move(names)), are_given_(are_given) {
  for (std::int64_t number = 0; const std::string& name : names_) {
    exact_[name].push_back(number);
    whole_[simplified(name)].push_back(number);
    const std::size_t gap = name.find_first_of(name_separators);
    const std::string first = name.substr(0, gap), rest = gap == name.npos ? "" : name.substr(gap + 1);
    const bool is_id = first.find_first_of("0123456789") != first.npos;
    std::set<std::string> parts;
    if (is_id || are_given) parts.insert(simplified(first));
    for (const std::string& synonym : split(is_id ? rest : name, ',')) parts.insert(simplified(synonym));
    parts.erase("");
    for (const std::string& part : parts) parts_[part].push_back(number);
    ++number;
  }
}

std::vector<std::int64_t> ClassNames::numbers_of(const std::string& word) const {
  if (const auto found = exact_.find(word); found != exact_.end()) return found->second;
  for (const Numbers* numbers : {&whole_, &parts_}) {
    if (const auto found = numbers->find(simplified(word)); found != numbers->end()) return found->second;
  }
  return {};
}

std::vector<std::string> read_class_names(const std::filesystem::path& path) {
  try {
    const SheetText sheet = read_sheet_text(path, max_names_bytes);
    if (sheet.is_cut) throw InputError("it is larger than the limit of {}", format_bytes(max_names_bytes));
    if (trim(sheet.text).empty() || !is_utf8(sheet.text)) throw InputError("it has no lines of UTF-8 text");
    std::vector<std::string> names;
    for (const auto& line : split(trim(sheet.text), '\n')) names.emplace_back(trim(line));
    for (const bool is_first : {true, false}) require_order(names, is_first);
    return names;
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

}  // namespace bakeoff
