// These functions find a table's header, and tell what its columns hold.
#pragma once

#include <functional>
#include "inputs/formats/sheet.hpp"

namespace bakeoff {

/// Letter case, spaces and punctuation do not count. Throws InputError if several columns have the name.
std::optional<std::size_t> column_named(const SheetRow& header, const std::string& name);
/// The first of the names that a column has.
std::optional<std::size_t> column_named(const SheetRow& header, std::span<const char* const> names);

/// The column that is headed as the samples' classes.
std::optional<std::size_t> label_column(const SheetRow& header);
/// Returns whether a heading is that of an id, an index or a file's name.
bool heads_names(const std::string& heading);

/// The first row that `is_header`, under the delimiter that gives it the most cells.
struct HeaderPlace {
  char delimiter = ',';
  std::size_t row = 0;
  SheetRow header;
};
std::optional<HeaderPlace> find_header(std::string_view text,
                                       const std::function<bool(const SheetRow&, char)>& is_header);

/// The rows under a header, without repeats of it and without comments. Throws InputError naming a line that
/// has more or fewer columns.
SheetRows body_under(SheetRows rows, std::size_t header);
/// The same check for rows that have no header.
void require_one_width(std::span<const SheetRow> rows);

/// Returns the delimiter that splits nearly all of the first rows alike, if one does. No header is needed.
char regular_delimiter(std::string_view text);

/// Returns whether most of the column's cells are numbers.
bool holds_numbers(std::span<const SheetRow> rows, std::size_t column);
/// Returns whether it only counts the rows, from 0 or from 1.
bool counts_rows(std::span<const SheetRow> rows, std::size_t column);
std::size_t distinct_cells(std::span<const SheetRow> rows, std::size_t column);

}  // namespace bakeoff
