#include "results/html/markup.hpp"

#include <array>

#include "base/core/text.hpp"

namespace bakeoff {

std::string escaped(const std::string& text) {
  std::string result;
  for (const char letter : printable(text)) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      result += letter;
    } else {
      result += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return result;
}

std::string_view class_of(Tone tone) {
  constexpr std::array names{"plain", "faint", "strong", "good", "warning", "bad"};
  return names.at(static_cast<std::size_t>(tone));
}

std::string html_table(const Table& table) {
  if (table.columns().empty()) return "";
  std::string text = "<div class=\"card scroll\" tabindex=\"0\"><table><thead><tr>";
  for (const auto& column : table.columns()) {
    const std::string heading = escaped(column.cells.front().text);
    text += fmt::format("<th scope=\"col\"{}>{}</th>",
                        column.align == Table::Align::right ? " class=\"right\"" : "",
                        heading.empty() ? "" : "<button>" + heading + "</button>");
  }
  text += "</tr></thead><tbody>";
  for (std::size_t line = 1; line < table.columns().front().cells.size(); ++line) {
    text += table.has_gap_before(line - 1) ? "\n<tr class=\"gap\">" : "\n<tr>";
    for (const auto& column : table.columns()) {
      const Cell& cell = column.cells[line];
      text += fmt::format("<td class=\"{}{}\">{}</td>", class_of(cell.tone),
                          column.align == Table::Align::right ? " right" : "", escaped(cell.text));
    }
    text += "</tr>";
  }
  return text + "</tbody></table></div>\n";
}

std::string html_card(const std::string& title, const std::string& hint, const std::string& body) {
  if (body.empty()) return "";
  return fmt::format("<figure class=\"card\"><figcaption><b>{}</b> <span>{}</span></figcaption>{}</figure>\n",
                     escaped(title), escaped(hint), body);
}

std::string html_section(const std::string& title, const std::string& body) {
  return body.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", escaped(title), body);
}

std::string html_grid(const std::string& cards) {
  return cards.empty() ? "" : "<div class=\"grid\">" + cards + "</div>\n";
}

}  // namespace bakeoff
