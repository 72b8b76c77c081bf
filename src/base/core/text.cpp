#include "base/core/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <numeric>
#include <utility>

namespace bakeoff {
namespace {

/// Takes the first character off the text. A byte that begins no valid UTF-8 gives -1.
std::int32_t take_character(std::string_view& text) {
  std::int32_t character = -1;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(bytes > 0 ? static_cast<std::size_t>(bytes) : 1);
  return character;
}

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  text = trim(text);
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const auto end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string list_in_words(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return join(parts);
  return join({parts.begin(), parts.end() - 1}) + " and " + parts.back();
}

std::string quoted_list(const std::vector<std::string>& names) {
  return names.empty() ? "none" : '"' + join(names, "\", \"") + '"';
}

std::string with_options(std::string name, const std::map<std::string, std::string>& options) {
  char separator = ':';
  for (const auto& [key, value] : options)
    name += fmt::format("{}{}={}", std::exchange(separator, ','), key, value);
  return name;
}

std::string shell_word(const std::string& text) {
  if (!text.empty() && text.find_first_of(" \t\n'\"\\`$&|;<>()[]{}*?!#~") == std::string::npos) return text;
  return '\'' + join(split(text, '\''), "'\\''") + '\'';
}

std::string shell_line(const std::vector<std::string>& words) { return join(mapped(words, shell_word), " "); }

std::string file_name_for(std::string_view text) {
  std::string name;
  for (const char letter : text.substr(0, 100)) {
    const bool is_mark = !name.empty() && (letter == '.' || letter == '-');
    name += is_mark || std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  }
  return name;
}

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

bool is_before_by_name(const std::string& left, const std::string& right) {
  return ::strverscmp(left.c_str(), right.c_str()) < 0;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse<std::int64_t>(text); }
std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_character(text) < 0) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::int32_t character = take_character(text);
    const bool reorders =
        (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    const bool is_unsafe = character < 0 || reorders || utf8proc_category(character) == UTF8PROC_CATEGORY_CC;
    result += is_unsafe ? "\uFFFD" : before.substr(0, before.size() - text.size());
  }
  return result;
}

std::string one_line(std::string_view text, std::size_t max_bytes) {
  std::string line;
  for (const auto& part : split(text, '\n')) {
    if (trim(part).empty()) continue;
    if (!line.empty()) line += ' ';
    line += trim(part);
  }
  std::ranges::replace(line, '\t', ' ');
  if (line.size() <= max_bytes) return line;
  while (max_bytes > 0 && (line[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return line.substr(0, max_bytes) + "…";
}

std::string abridged(std::string_view text, std::size_t max_bytes) {
  std::string line = one_line(text, SIZE_MAX);
  if (line.size() <= max_bytes) return line;
  std::size_t tail = line.size() - max_bytes / 2;
  while (tail < line.size() && (line[tail] & 0xc0) == 0x80) ++tail;
  return one_line(line, max_bytes / 2) + line.substr(tail);
}

std::size_t display_width(std::string_view text) {
  std::size_t cells = 0;
  while (!text.empty()) {
    const std::int32_t character = take_character(text);
    cells += character < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(character));
  }
  return cells;
}

std::optional<std::string> nearest_word(std::string_view typed, const std::vector<std::string>& words) {
  const std::string text = lower_case(std::string(typed));
  const auto distance = [&](const std::string& word) {
    return text.starts_with(word) ? std::min<std::size_t>(2, text.size() - word.size())
                                  : edit_distance(text, word);
  };
  const auto nearest = std::ranges::min_element(words, {}, distance);
  if (nearest == words.end() || distance(*nearest) > 2) return std::nullopt;
  return *nearest;
}

void add_once(std::vector<std::string>& list, std::string text) {
  if (!contains(list, text)) list.push_back(std::move(text));
}

}  // namespace bakeoff
