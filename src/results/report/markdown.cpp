#include "results/report/markdown.hpp"

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

std::string as_markdown(const std::string& text) {
  const std::string clean = printable(text);
  std::string result;
  for (std::size_t at = 0; at < clean.size(); ++at) {
    const char letter = clean[at];
    if (std::string_view("\\`*_[]<>|~&$#!").find(letter) != std::string_view::npos) result += '\\';
    result += letter;
    // A backslash does not stop a mention or a link, and a space without width does.
    const std::string_view so_far = std::string_view(clean).substr(0, at + 1);
    if (letter == '@' || so_far.ends_with(":/") || so_far.ends_with("www")) result += "&#8203;";
  }
  return result;
}

std::string markdown_findings(const Summary& summary) {
  std::string text;
  for (const Section& finding : summary.findings) {
    text += "#### " + as_markdown(finding.title) + "\n\n";
    for (const Passage& passage : finding.passages)
      text += passage.text.empty() ? markdown_table(passage.table) : as_markdown(passage.text) + "\n\n";
  }
  return text;
}

std::string markdown_remarks(const Summary& summary, bool (*wanted)(Tone)) {
  std::string text;
  for (const Remark& remark : summary.remarks) {
    if (!wanted(remark.tone)) continue;
    text += remark.tone == Tone::bad ? "- ✗ " : remark.tone == Tone::warning ? "- ⚠ " : "- ";
    text += as_markdown(remark.text) + '\n';
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string markdown_table(const Table& table) {
  std::string text;
  for (std::size_t line = 0; line < table.columns().front().cells.size(); ++line) {
    for (const auto& column : table.columns()) {
      const Cell& cell = column.cells[line];
      const bool is_bold = !cell.text.empty() && (cell.tone == Tone::strong || cell.tone == Tone::bad);
      text += is_bold ? "| **" + as_markdown(cell.text) + "** " : "| " + as_markdown(cell.text) + " ";
    }
    text += "|\n";
    if (line > 0) continue;
    for (const auto& column : table.columns()) text += column.align == Table::Align::left ? "|:--" : "|--:";
    text += "|\n";
  }
  return text + '\n';
}

std::string render_markdown(const Summary& summary) {
  std::string text = "### " + as_markdown(summary.title) + "\n\n";
  if (!summary.verdict.empty()) text += "**" + as_markdown(summary.verdict.back()) + "**\n\n";
  std::vector<std::string> points = summary.verdict;
  if (!points.empty()) points.pop_back();
  append(points, summary.reasons);
  for (const auto& point : points)
    text += "- " + as_markdown(point) + (&point == &points.back() ? "\n\n" : "\n");
  if (!summary.settings.empty()) text += as_markdown(summary.settings) + "\n\n";
  if (!summary.tables.empty()) text += markdown_table(summary.tables.front().table);
  text += markdown_remarks(summary, [](Tone tone) { return tone == Tone::bad || tone == Tone::warning; });
  std::string rest = markdown_findings(summary);
  for (std::size_t index = 1; index < summary.tables.size(); ++index)
    rest += markdown_table(summary.tables[index].table);
  rest += markdown_remarks(summary, [](Tone tone) { return tone != Tone::bad && tone != Tone::warning; });
  return rest.empty() ? text : text + "<details><summary>More</summary>\n\n" + rest + "</details>\n\n";
}

/// By how it begins and ends, so that one with the user's own text around it does not count.
bool is_markdown_report(std::string_view text) {
  if (!text.starts_with("### ") || !text.ends_with("\n\n")) return false;
  if (text.ends_with("\n</details>\n\n"))
    return text.find("\n<details><summary>More</summary>\n") != text.npos;
  const std::string_view last = text.substr(text.rfind('\n', text.size() - 3) + 1);
  return text.find("**\n\n") != text.npos && text.find(" |\n|:--|") != text.npos &&
         (last.starts_with("| ") || last.starts_with("- ✗ ") || last.starts_with("- ⚠ "));
}

}  // namespace bakeoff
