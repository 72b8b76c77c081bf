// These functions split, parse and quote text that came from users, models and runtimes.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "base/core/lists.hpp"

namespace bakeoff {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string list_in_words(const std::vector<std::string>& parts);  ///< Returns "a, b and c".
std::string quoted_list(const std::vector<std::string>& names);    ///< Returns "\"a\", \"b\"".
/// Returns "name" or "name:key=value,key=value".
std::string with_options(std::string name, const std::map<std::string, std::string>& options);
/// Puts the text in single quotes if a shell would not take it as it is.
std::string shell_word(const std::string& text);
std::string shell_line(const std::vector<std::string>& words);
/// The name has at most 100 letters, digits, dots, dashes and underscores, and begins with no mark.
std::string file_name_for(std::string_view text);
std::string_view trim(std::string_view text);
std::string lower_case(std::string text);
/// The order of names in which 2 comes before 10.
bool is_before_by_name(const std::string& left, const std::string& right);

/// The whole text must be the number, spaces around it apart.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

bool is_utf8(std::string_view text);
/// Replaces control characters and broken UTF-8, so that the text cannot steer a terminal.
std::string printable(std::string_view text);
/// Joins lines, and cuts the text at about `max_bytes`.
std::string one_line(std::string_view text, std::size_t max_bytes);
/// Like `one_line`, but cuts out the middle: some runtimes put the cause first and some put it last.
std::string abridged(std::string_view text, std::size_t max_bytes);
/// The terminal cells that printable text takes.
std::size_t display_width(std::string_view text);

/// The word that `typed` was most likely meant to be; nothing if none is near.
std::optional<std::string> nearest_word(std::string_view typed, const std::vector<std::string>& words);

/// Appends `text` unless the list has it.
void add_once(std::vector<std::string>& list, std::string text);

}  // namespace bakeoff
