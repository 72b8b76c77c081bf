#include "inputs/formats/columns.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

std::optional<std::size_t> column_named(const SheetRow& header, const std::string& name) {
  if (std::ranges::count(header.cells, name) == 1)
    return std::ranges::find(header.cells, name) - header.cells.begin();
  const auto count = std::ranges::count(header.cells, simplified(name), simplified);
  if (count > 1) throw InputError("line {} has {} columns named \"{}\"", header.line, count, name);
  if (count == 0) return std::nullopt;
  return std::ranges::find(header.cells, simplified(name), simplified) - header.cells.begin();
}

std::optional<std::size_t> column_named(const SheetRow& header, std::span<const char* const> names) {
  for (const char* name : names) {
    if (const auto column = column_named(header, name)) return column;
  }
  return std::nullopt;
}

std::optional<std::size_t> label_column(const SheetRow& header) {
  return column_named(header, std::array{"label", "labels", "gold_label", "class", "target", "y"});
}

bool heads_names(const std::string& heading) {
  const std::string name = simplified(heading), words = lower_case(heading);
  constexpr std::array whole{"",     "id",     "idx",   "index", "unnamed0", "guid",
                             "uuid", "pairid", "image", "img",   "photo",    "imageid"};
  return contains(whole, name) || words.ends_with("_id") || words.ends_with(" id") ||
         name.starts_with("file") || name.ends_with("path") || name == "imagename";
}

std::optional<HeaderPlace> find_header(std::string_view text,
                                       const std::function<bool(const SheetRow&, char)>& is_header) {
  std::optional<HeaderPlace> best;
  for (const char delimiter : delimiters_of(text)) {
    if (delimiter == ' ' && best) break;
    const SheetRows head = head_rows(text, delimiter);
    // With spaces as delimiters any sentence may hold a name, so only the first row can be the header.
    const std::size_t rows =
        std::min(head.size(), delimiter == ' ' || delimiter == json_lines ? 1 : head.size());
    for (std::size_t row = 0; row < rows; ++row) {
      if (!is_header(head[row], delimiter)) continue;
      if (!best || head[row].cells.size() > best->header.cells.size()) best = {delimiter, row, head[row]};
      break;
    }
  }
  return best;
}

SheetRows body_under(SheetRows rows, std::size_t header) {
  const SheetRow head = rows.at(header);
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(header) + 1);
  std::erase_if(rows, [&](const SheetRow& row) {
    return row.cells == head.cells || (row.width == 1 && head.width > 1 && row.cell(0).starts_with("# "));
  });
  for (const SheetRow& row : rows) {
    if (row.cells.size() > head.width || row.width < head.cells.size())
      throw InputError("line {} has {}, and the header has {}", row.line, count_of(row.width, "column"),
                       head.cells.size());
  }
  if (rows.empty()) throw InputError("it has no rows under its header");
  return rows;
}

void require_one_width(std::span<const SheetRow> rows) {
  for (const SheetRow& row : rows) {
    if (row.cells.size() > rows.front().width || row.width < rows.front().cells.size())
      throw InputError("line {} has {}, and line {} has {}", row.line, count_of(row.width, "column"),
                       rows.front().line, rows.front().width);
  }
}

char regular_delimiter(std::string_view text) {
  for (const char delimiter : delimiters_of(text)) {
    const SheetRows head = delimiter == ' ' ? SheetRows{} : head_rows(text, delimiter);
    std::map<std::size_t, std::size_t> widths;
    for (const SheetRow& row : head) {
      if (++widths[row.width] * 4 >= head.size() * 3 && (row.width > 1 || delimiter == json_lines))
        return delimiter;
    }
  }
  return no_delimiter;
}

bool holds_numbers(std::span<const SheetRow> rows, std::size_t column) {
  const auto is_number = [&](const SheetRow& row) { return is_numeric(std::string(trim(row.cell(column)))); };
  return 2 * std::ranges::count_if(rows, is_number) > std::ssize(rows);
}

bool counts_rows(std::span<const SheetRow> rows, std::size_t column) {
  std::int64_t next = !rows.empty() && rows.front().cell(column) == "1" ? 1 : 0;
  return std::ranges::all_of(rows,
                             [&](const SheetRow& row) { return parse_integer(row.cell(column)) == next++; });
}

std::size_t distinct_cells(std::span<const SheetRow> rows, std::size_t column) {
  std::unordered_set<std::string_view> cells;
  for (const SheetRow& row : rows) cells.insert(row.cell(column));
  return cells.size();
}

}  // namespace bakeoff
