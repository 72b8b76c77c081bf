#include "results/report/table.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"

namespace bakeoff {

std::string Style::paint(const std::string& text, Tone tone) const {
  constexpr std::array codes{"", "2", "1", "1;32", "33", "31"};
  if (!colour || tone == Tone::plain || text.empty()) return printable(text);
  return std::string("\x1b[") + codes.at(static_cast<std::size_t>(tone)) + "m" + printable(text) + "\x1b[0m";
}

std::string Style::paragraph(const std::string& first, const std::string& text, Tone tone) const {
  const std::string indent(display_width(first), ' ');
  std::string result = paint(first, tone);
  std::string line;
  for (const auto& word : split(printable(text), ' ')) {
    if (!line.empty() && indent.size() + display_width(line) + 1 + display_width(word) > columns) {
      result += paint(line, tone) + '\n' + indent;
      line.clear();
    }
    line += line.empty() ? word : ' ' + word;
  }
  return result + paint(line, tone) + '\n';
}

Table::Table(const std::vector<std::string>& headings, std::string_view aligns, const Rows& rows) {
  for (std::size_t column = 0; column < headings.size(); ++column)
    add_column(headings[column], aligns.at(column) == '<' ? Align::left : Align::right,
               mapped(rows, [&](const auto& row) { return row.at(column); }));
}

void Table::add_column(std::string heading, Align align, std::vector<Cell> cells) {
  if (std::ranges::all_of(cells, [](const Cell& cell) { return cell.text.empty(); })) return;
  cells.insert(cells.begin(), {std::move(heading), Tone::faint});
  Column column{align, std::move(cells)};
  for (const Cell& cell : column.cells)
    column.width = std::max(column.width, display_width(printable(cell.text)));
  columns_.push_back(std::move(column));
}

void Table::edit_texts(const std::function<void(std::string&)>& edit) {
  for (Column& column : columns_) {
    column.width = 0;
    for (Cell& cell : column.cells) {
      edit(cell.text);
      column.width = std::max(column.width, display_width(printable(cell.text)));
    }
  }
}

bool Table::has_gap_before(std::size_t row) const { return contains(gaps_, row); }

std::string Table::render(const Style& style) const {
  std::string text;
  for (std::size_t row = 0; !columns_.empty() && row < columns_.front().cells.size(); ++row) {
    if (row > 1 && has_gap_before(row - 1)) text += '\n';
    std::string line;
    for (const Column& column : columns_) {
      const Cell& cell = column.cells[row];
      const std::string padding(column.width - display_width(printable(cell.text)), ' ');
      const std::string painted = style.paint(cell.text, cell.tone);
      line += "  ";
      line += column.align == Align::left ? painted + padding : padding + painted;
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace bakeoff
