#include "results/report/table.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// Breaks after a space or a mark where it can, and else between two letters.
std::vector<std::string> wrapped(std::string text, std::size_t width) {
  std::vector<std::string> lines;
  while (display_width(text) > width) {
    std::size_t fits = 0, mark = 0;
    for (std::size_t end = 1; end < text.size(); ++end) {
      if ((text[end] & 0xc0) == 0x80) continue;
      if (fits > 0 && display_width(trim(text.substr(0, end))) > width) break;
      fits = end;
      if (std::string_view(" ,:/+").find(text[end - 1]) != std::string_view::npos) mark = end;
    }
    if (fits == 0) break;
    lines.emplace_back(trim(text.substr(0, mark > 0 ? mark : fits)));
    text.erase(0, mark > 0 ? mark : fits);
  }
  lines.push_back(std::move(text));
  return lines;
}

}  // namespace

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

Table::Table(const std::vector<std::string>& headings, std::string_view aligns, const Rows& rows,
             std::size_t keys) {
  for (std::size_t column = 0; column < headings.size(); ++column) {
    add_column(headings[column], aligns.at(column) == '<' ? Align::left : Align::right,
               mapped(rows, [&](const auto& row) { return row.at(column); }));
    if (column + 1 == keys) end_keys();
  }
}

void Table::add_column(std::string heading, Align align, std::vector<Cell> cells) {
  if (std::ranges::all_of(cells, [](const Cell& cell) { return cell.text.empty() || cell.text == "–"; }))
    return;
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

std::size_t Table::width_of(std::size_t first, std::size_t end) const {
  std::size_t width = 0;
  for (std::size_t index = first; index < std::min(end, columns_.size()); ++index)
    width += 2 + columns_[index].width;
  return width;
}

/// Takes up to `excess` from the widest column, and returns false if none is wider than `least`.
bool Table::narrow(std::size_t excess, std::size_t least) {
  Column& widest = *std::ranges::max_element(columns_, {}, &Column::width);
  if (widest.width <= least) return false;
  widest.width -= std::min({excess, widest.width - least, widest.width / 4 + 1});
  return true;
}

std::vector<Table> Table::fitted(std::size_t width) const {
  if (columns_.empty()) return {};
  constexpr std::size_t readable = 30, tight = 20, narrowest = 10;
  Table all = *this;
  while (all.columns_.size() > essentials_ && all.width_of(0, SIZE_MAX) > width) all.columns_.pop_back();
  const auto fits = [&](Table& table, std::size_t least) {
    while (table.width_of(0, SIZE_MAX) > width) {
      if (!table.narrow(table.width_of(0, SIZE_MAX) - width, least)) return false;
    }
    return true;
  };
  if (fits(all, readable)) return {all};
  // One table with a few more wrapped lines is easier to read than two.
  if (Table whole = all; fits(whole, tight)) return {whole};
  const std::size_t keys = std::min(keys_, all.columns_.size() - 1);
  for (std::size_t index = keys; index < all.columns_.size(); ++index) {
    while (all.width_of(0, keys) + all.width_of(index, index + 1) > width && all.narrow(1, narrowest))
      continue;
  }
  std::vector<Table> tables;
  for (std::size_t index = keys; index < all.columns_.size(); ++index) {
    if (tables.empty() || tables.back().width_of(0, SIZE_MAX) + all.width_of(index, index + 1) > width)
      tables.emplace_back(all).columns_.resize(keys);
    tables.back().columns_.push_back(all.columns_[index]);
  }
  return tables;
}

std::string Table::render_line(std::size_t row, const Style& style) const {
  const auto cells = mapped(columns_, [&](const Column& column) {
    return wrapped(printable(column.cells[row].text), column.width);
  });
  std::string text;
  for (std::size_t part = 0; part < std::ranges::max(mapped(
                                        cells, [](const auto& own) { return own.size(); }));
       ++part) {
    std::string line;
    for (auto own = cells.begin(); const Column& column : columns_) {
      const std::string piece = part < own->size() ? (*own)[part] : "";
      const std::string padding(column.width - std::min(column.width, display_width(piece)), ' ');
      const std::string painted = style.paint(piece, column.cells[row].tone);
      line += "  ";
      line += column.align == Align::left ? painted + padding : padding + painted;
      ++own;
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string Table::render(const Style& style) const {
  std::string text;
  for (const Table& part : fitted(style.table_columns)) {
    if (!text.empty()) text += '\n';
    for (std::size_t row = 0; row < part.columns_.front().cells.size(); ++row)
      text += (row > 1 && has_gap_before(row - 1) ? "\n" : "") + part.render_line(row, style);
  }
  return text;
}

}  // namespace bakeoff
