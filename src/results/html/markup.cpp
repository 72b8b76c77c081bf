#include "results/html/markup.hpp"

#include <array>

#include "base/core/text.hpp"
#include "results/html/terms.hpp"

namespace bakeoff {
namespace {

/// About so many letters of a table fit across the page.
constexpr std::size_t page_letters = 140;

std::string table_element(const Table& table) {
  std::string text = "<table><thead><tr>";
  for (const auto& column : table.columns()) {
    const std::string& heading = column.cells.front().text;
    text += fmt::format(R"(<th scope="col"{} title="{}">{}</th>)",
                        column.align == Table::Align::right ? " class=\"right\"" : "",
                        escaped(meaning_of(heading)),
                        heading.empty() ? "" : "<button>" + escaped(heading) + "</button>");
  }
  text += "</tr></thead><tbody>";
  for (std::size_t line = 1; line < table.columns().front().cells.size(); ++line) {
    text += table.has_gap_before(line - 1) ? "\n<tr class=\"gap\">" : "\n<tr>";
    for (const auto& column : table.columns()) {
      const Cell& cell = column.cells[line];
      text += fmt::format("<td class=\"{}{}{}\">{}</td>", class_of(cell.tone),
                          display_width(printable(cell.text)) > column.width ? " long" : "",
                          column.align == Table::Align::right ? " right" : "", escaped(cell.text));
    }
    text += "</tr>";
  }
  return text + "</tbody></table>\n";
}

}  // namespace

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
  std::string text, terms;
  std::vector<std::string> headings;
  for (const Table& part : table.fitted(page_letters)) {
    text += table_element(part);
    for (const auto& column : part.columns()) add_once(headings, column.cells.front().text);
  }
  for (const std::string& heading : headings) {
    if (const std::string meaning = meaning_of(heading); !meaning.empty())
      terms += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(heading), escaped(meaning));
  }
  if (!terms.empty())
    terms =
        "<details class=\"terms\"><summary>What the columns mean</summary><dl>" + terms + "</dl></details>";
  return text.empty() ? "" : "<div class=\"card tables\" tabindex=\"0\">" + text + terms + "</div>\n";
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
