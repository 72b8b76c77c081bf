// A table aligns columns of text for a terminal.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bakeoff {

enum class Tone { plain, faint, strong, good, warning, bad };

struct Style {
  bool colour = false;
  std::size_t columns = 100;  ///< Prose wraps here.
  std::size_t table_columns = columns;
  bool verbose = true;  ///< Without this, a report is only its first screen.

  /// Every piece of text reaches the terminal through here, which makes it printable.
  std::string paint(const std::string& text, Tone tone = Tone::plain) const;
  /// Wraps at spaces, with `first` before the first line and as many spaces before the others.
  std::string paragraph(const std::string& first, const std::string& text, Tone tone = Tone::plain) const;
};

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

class Table {
 public:
  enum class Align { left, right };

  struct Column {
    Align align;
    std::vector<Cell> cells;  ///< The heading comes first.
    std::size_t width = 0;
  };

  using Rows = std::vector<std::vector<Cell>>;

  Table() = default;
  /// Each row has a cell for each heading. `aligns` has "<" (left) or ">" (right) for each. If `keys` is
  /// given, so many of the first headings say which row a line is.
  Table(const std::vector<std::string>& headings, std::string_view aligns, const Rows& rows,
        std::size_t keys = 0);

  /// A column whose cells are all empty or dashes is left out.
  void add_column(std::string heading, Align align, std::vector<Cell> cells);
  /// The columns so far say which row a line is. At first only one does.
  void end_keys() { keys_ = columns_.size(); }
  /// Further columns are left out where the table would be too wide with them.
  void end_essentials() { essentials_ = columns_.size(); }
  /// Puts an empty line before this row.
  void add_gap(std::size_t row) { gaps_.push_back(row); }
  void edit_texts(const std::function<void(std::string&)>& edit);
  /// Returns tables that are each at most `width` wide. Long texts get narrower columns, in which they must
  /// be wrapped, and the columns that still do not fit go into further tables, which repeat the keys.
  std::vector<Table> fitted(std::size_t width) const;
  std::string render(const Style& style) const;

  const std::vector<Column>& columns() const { return columns_; }
  bool has_gap_before(std::size_t row) const;

 private:
  std::size_t width_of(std::size_t first, std::size_t end) const;
  bool narrow(std::size_t excess, std::size_t least);
  std::string render_line(std::size_t row, const Style& style) const;

  std::size_t keys_ = 1, essentials_ = SIZE_MAX;
  std::vector<Column> columns_;
  std::vector<std::size_t> gaps_;
};

}  // namespace bakeoff
