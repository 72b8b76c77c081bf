#include "inputs/model/listed_names.hpp"

#include <cctype>
#include <nlohmann/json.hpp>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// Python may put a string in single quotes, and puts a key that is a number in none.
std::string as_json(std::string_view text) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string json;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote != 0 && letter == '\\' && at + 1 < text.size()) {
      json += text[++at] == '\'' ? "'" : std::string{letter, text[at]};
    } else if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
      json += '"';
    } else if (quote == 0 && is_digit(at) && text.starts_with('{')) {
      json += std::string(is_digit(at - 1) ? "" : "\"") + letter + (is_digit(at + 1) ? "" : "\"");
    } else {
      json += letter == '"' ? "\\\"" : std::string(1, letter);
    }
  }
  return json;
}

}  // namespace

std::vector<std::string> listed_names(std::string_view text) {
  std::vector<std::string> names;
  if (text = trim(text); !text.starts_with('[') && !text.starts_with('{')) {
    for (const std::string& name : split(text, text.find('\n') == text.npos ? ',' : '\n'))
      names.emplace_back(trim(name));
    return names.size() > 1 ? names : std::vector<std::string>{};
  }
  const auto json = nlohmann::json::parse(as_json(text), nullptr, false);
  while (json.is_structured() && names.size() < json.size()) {
    const auto name =
        json.is_array() ? json.begin() + std::ssize(names) : json.find(std::to_string(names.size()));
    if (name == json.end() || !name->is_string()) return {};
    names.push_back(*name);
  }
  return names;
}

}  // namespace bakeoff
