// Delimited text as people save it: split into rows, and read as columns of numbers or strings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/tensor.hpp"

namespace bakeoff {

inline constexpr std::size_t max_columns = 1 << 20;

struct SheetRow {
  std::size_t line = 0;            ///< Where it ends, from 1.
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.

  const std::string& cell(std::size_t column) const;
};

struct SheetText {
  std::string text;     ///< UTF-8, with "\n" ending each line.
  bool is_cut = false;  ///< The file goes on.
};

/// Whole lines from the first `max_bytes` of a file in UTF-8, or in UTF-16 with a byte order mark. Sees
/// through gzip.
SheetText read_sheet_text(const std::filesystem::path& path, std::size_t max_bytes);

/// Leaves out empty rows. Reads at most `max_rows`.
std::vector<SheetRow> split_rows(std::string_view text, char delimiter, std::size_t max_rows = SIZE_MAX);

/// Whether it is a number in any of the spellings that `read_columns` takes.
bool is_numeric(const std::string& cell);
/// Empty, "NA", "NaN" and the like.
bool is_missing(const std::string& cell);
/// Without case, spaces and punctuation, for matching column names.
std::string simplified(const std::string& name);

struct SheetColumns {
  std::vector<std::size_t> indexes;
  DType dtype = DType::float32;
};

/// One tensor of shape [rows, columns] for each group. Whether a comma or a point is the decimal mark is
/// decided once for all of them. A missing float is NaN. Throws InputError naming the line and the value.
Tensors read_columns(std::span<const SheetRow> rows, const std::vector<SheetColumns>& groups);

}  // namespace bakeoff
