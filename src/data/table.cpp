#include "data/table.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

using Rows = std::vector<SheetRow>;

/// The comma comes late, since it may also be the decimal mark between other delimiters.
constexpr std::array delimiters{';', '\t', '|', ',', ' '};
/// Titles and notes may come before the header.
constexpr std::size_t head_rows = 100;

std::optional<std::size_t> column_named(const SheetRow& header, const std::string& name) {
  if (std::ranges::count(header.cells, name) == 1)
    return std::ranges::find(header.cells, name) - header.cells.begin();
  const auto count = std::ranges::count(header.cells, simplified(name), simplified);
  if (count > 1) throw InputError("line {} has {} columns named \"{}\"", header.line, count, name);
  if (count == 0) return std::nullopt;
  return std::ranges::find(header.cells, simplified(name), simplified) - header.cells.begin();
}

/// The rows under a header, without repeats of it and without comments.
Rows body_under(Rows rows, std::size_t header) {
  const SheetRow head = rows[header];
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(header) + 1);
  std::erase_if(rows, [&](const SheetRow& row) {
    return row.cells == head.cells || (row.cells.size() == 1 && row.cells[0].starts_with("# "));
  });
  for (const SheetRow& row : rows) {
    if (row.cells.size() > head.cells.size())
      throw InputError("line {} has {} columns, and the header has {}", row.line, row.cells.size(),
                       head.cells.size());
  }
  if (rows.empty()) throw InputError("it has no rows under its header");
  return rows;
}

/// The first row that has every name, and the text split with the delimiter that shows it.
struct Header {
  Rows body;
  std::vector<std::size_t> columns;
};

std::optional<Header> find_header(std::string_view text, const std::vector<std::string>& names,
                                  std::vector<std::string>* nearest = nullptr) {
  std::size_t most = 0;
  for (const char delimiter : delimiters) {
    const Rows head = split_rows(text, delimiter, head_rows);
    for (std::size_t row = 0; row < head.size(); ++row) {
      // With spaces as delimiters, any sentence is a header.
      if (delimiter == ' ' && (row > 0 || names.size() == 1)) break;
      std::vector<std::size_t> columns;
      for (const auto& name : names) {
        if (const auto column = column_named(head[row], name)) columns.push_back(*column);
      }
      if (columns.size() == names.size())
        return Header{body_under(split_rows(text, delimiter), row), columns};
      if (nearest != nullptr && columns.size() > most) *nearest = head[row].cells;
      most = std::max(most, columns.size());
    }
  }
  return std::nullopt;
}

/// Nothing if the model leaves it open.
std::optional<std::size_t> values_a_sample(const TensorSpec& spec) {
  if (!spec.dimensions) return std::nullopt;
  Shape shape;
  for (std::size_t axis = 1; axis < spec.dimensions->size(); ++axis)
    shape.push_back((*spec.dimensions)[axis].size.value_or(-1));
  return std::ranges::count(shape, -1) > 0 ? std::nullopt : std::optional(element_count(shape));
}

/// pandas numbers the columns that have no names.
bool is_numbering(const SheetRow& row) {
  const std::size_t skipped = row.cells[0].empty() ? 1 : 0;
  for (std::size_t column = skipped; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - skipped)) return false;
  }
  return row.cells.size() > 2;
}

struct Matrix {
  std::size_t first_row = 0;
  std::vector<std::size_t> columns;
};

/// The columns that are mostly numbers, from the first row with a fair share of numbers on.
Matrix find_matrix(const Rows& head) {
  const auto numbers = [](const SheetRow& row) {
    return static_cast<std::size_t>(std::ranges::count_if(row.cells, is_numeric));
  };
  std::size_t most = 0;
  for (const SheetRow& row : head) most = std::max(most, numbers(row));
  Matrix matrix;
  while (matrix.first_row < head.size() && 2 * numbers(head[matrix.first_row]) < most) ++matrix.first_row;
  if (most == 0) return matrix;
  if (matrix.first_row + 1 < head.size() && is_numbering(head[matrix.first_row])) ++matrix.first_row;
  const auto body = std::span(head).subspan(matrix.first_row);
  std::size_t width = 0;
  for (const SheetRow& row : body) width = std::max(width, row.cells.size());
  const SheetRow* header = matrix.first_row > 0 ? &head[matrix.first_row - 1] : nullptr;
  for (std::size_t column = 0; column < width; ++column) {
    const auto numeric =
        std::ranges::count_if(body, [&](const SheetRow& row) { return is_numeric(row.cell(column)); });
    const auto missing =
        std::ranges::count_if(body, [&](const SheetRow& row) { return is_missing(row.cell(column)); });
    const std::string name =
        header != nullptr && header->cells.size() == width ? simplified(header->cells[column]) : "value";
    const bool is_no_input = name.empty() || name == "id" || name == "index" || name == "label" ||
                             name == "class" || name == "target";
    if (numeric > 0 && 2 * numeric >= std::ssize(body) - missing && !is_no_input)
      matrix.columns.push_back(column);
  }
  return matrix;
}

Tensor read_matrix(std::string_view text, const TensorSpec& spec) {
  const auto wanted = values_a_sample(spec);
  std::size_t most = 0;
  for (const char delimiter : delimiters) {
    const Matrix matrix = find_matrix(split_rows(text, delimiter, head_rows));
    // A comma after a delimiter that split the lines would only split decimals.
    if (most > 1 || matrix.columns.empty()) continue;
    most = matrix.columns.size();
    if (most != wanted.value_or(std::max<std::size_t>(most, 2))) continue;
    Rows rows = split_rows(text, delimiter);
    if (matrix.first_row > 0) {
      const SheetRow header = rows[matrix.first_row - 1];
      rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(matrix.first_row));
      std::erase_if(rows, [&](const SheetRow& row) { return row.cells == header.cells; });
    }
    return read_columns(rows, {{matrix.columns, *spec.dtype}}).front();
  }
  throw InputError("it has {} of numbers, but input \"{}\" has shape {}", count_of(most, "column"), spec.name,
                   format_dimensions(spec));
}

bool is_one_column(std::string_view text) {
  return std::ranges::none_of(std::span(delimiters).first(4), [&](char delimiter) {
    const Rows head = split_rows(text, delimiter, head_rows);
    const auto is_wide = [](const SheetRow& row) { return row.cells.size() > 1; };
    return 2 * std::ranges::count_if(head, is_wide) > std::ssize(head);
  });
}

/// Puts the rows in the order of `files`, if some column names them all, with or without folder and
/// extension.
void order_by_file(Rows& rows, const std::vector<std::string>& files) {
  for (std::size_t column = 0; !files.empty() && column < rows.front().cells.size(); ++column) {
    std::map<std::string, const SheetRow*> by_name;
    for (const SheetRow& row : rows)
      by_name[row.cell(column).substr(row.cell(column).find_last_of("/\\") + 1)] = &row;
    Rows ordered;
    for (const auto& file : files) {
      auto found = by_name.find(std::filesystem::path(file).filename());
      if (found == by_name.end()) found = by_name.find(std::filesystem::path(file).stem());
      if (found != by_name.end()) ordered.push_back(*found->second);
    }
    if (ordered.size() == files.size() && rows.front().cells.size() > 1) {
      rows = std::move(ordered);
      return;
    }
    const bool names_files =
        std::ranges::any_of(files, [&](const std::string& file) { return by_name.contains(file); });
    if (names_files)
      throw InputError("column {} names only {} of the {} sample files", column + 1, ordered.size(),
                       files.size());
  }
}

}  // namespace

std::map<std::size_t, Tensor> table_inputs(std::string_view text, const std::vector<TensorSpec>& inputs,
                                           const std::vector<std::size_t>& wanted) {
  std::vector<std::string> names;
  for (const std::size_t index : wanted) {
    const TensorSpec& spec = inputs[index];
    if (values_a_sample(spec) == 1) {
      names.push_back(spec.name);
    } else if (wanted.size() == 1 && spec.dtype != DType::string) {
      return {{index, read_matrix(text, spec)}};
    } else {
      throw InputError("a table has one value a sample for each input, but \"{}\" has shape {}; give an .npz",
                       spec.name, format_dimensions(spec));
    }
  }
  std::vector<std::string> nearest;
  const auto header = find_header(text, names, &nearest);
  if (!header && wanted.size() == 1 && inputs[wanted[0]].dtype != DType::string)
    return {{wanted[0], read_matrix(text, inputs[wanted[0]])}};
  if (!header) {
    std::erase_if(names, [&](const std::string& name) {
      return column_named({0, nearest}, name).has_value();
    });
    throw InputError("no column is named {}{}", quoted_list(names),
                     nearest.empty() ? "" : "; its header has: " + one_line(quoted_list(nearest), 300));
  }
  std::vector<SheetColumns> groups;
  groups.reserve(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i)
    groups.push_back({{header->columns[i]}, *inputs[wanted[i]].dtype});
  Tensors tensors = read_columns(header->body, groups);
  std::map<std::size_t, Tensor> result;
  for (std::size_t i = 0; i < wanted.size(); ++i) result[wanted[i]] = std::move(tensors[i]);
  return result;
}

Tensor table_labels(std::string_view text, std::size_t samples, const std::vector<std::string>& files) {
  std::optional<Header> header;
  for (const char* name : {"label", "labels", "class", "target", "y"}) {
    if (!header) header = find_header(text, {name});
  }
  if (!header) {
    if (!is_one_column(text) || find_header(text, {"id"}))
      throw InputError("no column is plainly the classes; head one \"label\"");
    header = Header{split_rows(text, ';'), {0}};
    Rows& rows = header->body;
    if (rows.empty()) throw InputError("it has no rows");
    // Words before numbers are a title or a heading, and so is one row too many.
    const bool are_numbers = is_numeric(rows.back().cells[0]);
    const auto is_number = [](const SheetRow& row) { return is_numeric(row.cells[0]); };
    if (are_numbers) rows.erase(rows.begin(), std::ranges::find_if(rows, is_number));
    if (!are_numbers && rows.size() == samples + 1) rows.erase(rows.begin());
  }
  order_by_file(header->body, files);
  const auto is_number = [&](const SheetRow& row) { return is_numeric(row.cell(header->columns[0])); };
  const bool are_numbers = 2 * std::ranges::count_if(header->body, is_number) > std::ssize(header->body);
  return read_columns(header->body, {{header->columns, are_numbers ? DType::int64 : DType::string}}).front();
}

}  // namespace bakeoff
