// A table aligns columns of text for a terminal.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bakeoff {

enum class Tone { plain, faint, strong, good, warning, bad };

struct Style {
  bool colour = false;
  std::size_t columns = 100;  ///< Where prose wraps. Tables are never wrapped.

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
  /// Each row has a cell for each heading. `aligns` has "<" (left) or ">" (right) for each.
  Table(const std::vector<std::string>& headings, std::string_view aligns, const Rows& rows);

  /// A column whose cells are all empty is left out.
  void add_column(std::string heading, Align align, std::vector<Cell> cells);
  /// Puts an empty line before this row.
  void add_gap(std::size_t row) { gaps_.push_back(row); }
  void edit_texts(const std::function<void(std::string&)>& edit);
  std::string render(const Style& style) const;

  const std::vector<Column>& columns() const { return columns_; }
  bool has_gap_before(std::size_t row) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::size_t> gaps_;
};

}  // namespace bakeoff
