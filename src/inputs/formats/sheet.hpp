// A sheet is delimited text as people save it. It is split into rows, and read as columns.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/core/tensor.hpp"

namespace bakeoff {

inline constexpr std::size_t max_columns = 1 << 20;

struct SheetRow {
  std::size_t line = 0;            ///< The row begins on this line, counted from 1.
  std::vector<std::string> cells;  ///< The empty cells at the end are left out.
  std::size_t width = 0;           ///< The width counts those too.

  const std::string& cell(std::size_t column) const;
};

struct SheetText {
  std::string text;     ///< It is UTF-8, with "\n" ending each line.
  bool is_cut = false;  ///< The file goes on.
};

/// Returns whole lines from the first `max_bytes` of a file in UTF-8, or in UTF-16 with a byte order mark. It
/// sees through gzip.
SheetText read_sheet_text(const std::filesystem::path& path, std::size_t max_bytes);

using SheetRows = std::vector<SheetRow>;

/// Given as the delimiter, this means that each line is a JSON object. Their keys make the first row.
inline constexpr char json_lines = '{';
/// Given as the delimiter, this means that each row is one cell.
inline constexpr char no_delimiter = '\0';
/// Titles and notes may come before a header, so this many rows are looked at.
inline constexpr std::size_t max_head_rows = 100;

struct Splitting {
  char delimiter = ',';
  std::size_t max_rows = SIZE_MAX;
  bool keeps_spaces = false;  ///< A tokenizer may heed the spaces around a cell.
};

/// Leaves out empty rows. Throws InputError naming the line where a quote is left open.
SheetRows split_rows(std::string_view text, const Splitting& splitting);
/// The first rows, to try a delimiter on. Quotes that do not pair up under it are no error.
SheetRows head_rows(std::string_view text, char delimiter);
/// Returns those that the text may have, in the order to try them.
std::string_view delimiters_of(std::string_view text);

/// Returns whether it is a number in any of the spellings that `read_columns` takes.
bool is_numeric(const std::string& cell);
/// A missing value is empty, "NA", "NaN" or the like.
bool is_missing(const std::string& cell);
/// Drops case, spaces and punctuation, for matching column names.
std::string simplified(const std::string& name);

struct SheetColumns {
  std::vector<std::size_t> indexes;
  DType dtype = DType::float32;
};

/// Returns one tensor of shape [rows, columns] for each group. Whether a comma or a point is the decimal mark
/// is decided once for all of them. A missing float is NaN. Throws InputError naming the line and the value.
Tensors read_columns(std::span<const SheetRow> rows, const std::vector<SheetColumns>& groups);

}  // namespace bakeoff
