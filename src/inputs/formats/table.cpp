#include "inputs/formats/table.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/core/text.hpp"
#include "inputs/formats/columns.hpp"

namespace bakeoff {
namespace {

/// Nothing if the model leaves it open.
std::optional<std::size_t> values_a_sample(const TensorSpec& spec) {
  if (!spec.dimensions) return std::nullopt;
  Shape shape;
  for (std::size_t axis = 0; axis < spec.dimensions->size(); ++axis) {
    if (axis != spec.batch_axis) shape.push_back((*spec.dimensions)[axis].size.value_or(-1));
  }
  return contains(shape, -1) ? std::nullopt : std::optional(element_count(shape));
}

/// pandas numbers the columns that have no names. So short a row as 0,1 is values, and is refused as
/// ambiguous only above what pandas could have written.
bool is_numbering(const SheetRow& row, std::span<const SheetRow> below) {
  const std::size_t skipped = row.cells[0].empty() ? 1 : 0;
  for (std::size_t column = skipped; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - skipped)) return false;
  }
  const auto has_floats = [&](const SheetRow& values) {
    return std::ranges::all_of(values.cells | std::views::drop(skipped), [](const std::string& cell) {
      return cell.find_first_of(".e") != std::string::npos;
    });
  };
  if (row.cells.size() > 2) return true;
  if (!std::ranges::all_of(below, has_floats)) return false;
  throw InputError("line {} could be a sample or pandas' header; name the columns, or write its 0 as 0.0",
                   row.line);
}

struct Matrix {
  std::size_t first_row = 0;
  const SheetRow* header = nullptr;
  std::vector<std::size_t> columns;
};

/// The rows of values begin with the first that has a fair share of numbers, or with those before it that
/// only lack their values.
Matrix find_body(const SheetRows& head) {
  const auto numbers = [](const SheetRow& row) { return std::ranges::count_if(row.cells, is_numeric); };
  std::ptrdiff_t most = 0;
  for (const SheetRow& row : head) most = std::max(most, numbers(row));
  std::size_t first = 0;
  while (first < head.size() && 2 * numbers(head[first]) < most) ++first;
  const auto lacks_values = [&](const SheetRow& row) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (is_numeric(head[first].cell(column)) && !is_numeric(row.cells[column]) &&
          !is_missing(row.cells[column]))
        return false;
    }
    return row.width == head[first].width;
  };
  std::size_t start = first;
  while (start > 0 && lacks_values(head[start - 1])) --start;
  const bool has_header = start > 0 && head[start - 1].cells.size() >= head[first].cells.size();
  if (has_header) return {start, &head[start - 1]};
  if (start + 1 < head.size() && is_numbering(head[start], std::span(head).subspan(start + 1)))
    return {start + 1, &head[start]};
  return {start};
}

/// With the columns that are mostly numbers, and that no heading makes something else.
Matrix find_matrix(const SheetRows& head, std::optional<std::size_t> wanted, bool has_labels) {
  if (head.empty()) return {};
  Matrix matrix = find_body(head);
  const auto body = std::span(head).subspan(matrix.first_row);
  std::size_t width = 0;
  for (const SheetRow& row : body) width = std::max(width, row.cells.size());
  for (std::size_t column = 0; column < width; ++column) {
    const auto numeric =
        std::ranges::count_if(body, [&](const SheetRow& row) { return is_numeric(row.cell(column)); });
    const auto missing =
        std::ranges::count_if(body, [&](const SheetRow& row) { return is_missing(row.cell(column)); });
    const std::string name = matrix.header != nullptr ? simplified(matrix.header->cell(column)) : "value";
    const bool is_no_input =
        contains(std::array{"", "id", "index", "label", "labels", "class", "target"}, name);
    if (numeric > 0 && 2 * numeric >= std::ssize(body) - missing && !is_no_input)
      matrix.columns.push_back(column);
  }
  // "y" may as well be a coordinate.
  const auto labels = matrix.header != nullptr ? label_column(*matrix.header) : std::nullopt;
  if (labels && (has_labels || matrix.columns.size() == wanted.value_or(0) + 1))
    std::erase(matrix.columns, *labels);
  return matrix;
}

Tensor read_matrix(std::string_view text, const TensorSpec& spec, bool has_labels) {
  const auto wanted = values_a_sample(spec);
  std::size_t most = 0;
  for (const char delimiter : delimiters_of(text)) {
    // A comma after a delimiter that split the lines would only split decimals.
    if (most > 1) break;
    const SheetRows head = head_rows(text, delimiter);
    const Matrix matrix = find_matrix(head, wanted, has_labels);
    if (matrix.columns.empty()) continue;
    most = matrix.columns.size();
    if (most == 1 && wanted != 1) continue;
    SheetRows rows = split_rows(text, {delimiter});
    if (matrix.header != nullptr) {
      rows = body_under(std::move(rows), matrix.first_row - 1);
    } else {
      rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(matrix.first_row));
    }
    require_one_width(rows);
    if (most != wanted.value_or(most)) continue;
    // A quantised input may be given the real values that it stands for.
    return read_columns(rows, {{matrix.columns, spec.quantisation ? DType::float32 : *spec.dtype}}).front();
  }
  throw InputError("it has {} of numbers{}, but input \"{}\" has shape {}", count_of(most, "column"),
                   has_labels ? " besides its labels" : "", spec.name, format_dimensions(spec));
}

}  // namespace

std::map<std::size_t, Tensor> table_inputs(std::string_view text, const std::vector<TensorSpec>& inputs,
                                           const std::vector<std::size_t>& wanted, bool has_labels) {
  std::vector<std::string> names;
  for (const std::size_t index : wanted) {
    const TensorSpec& spec = inputs[index];
    if (values_a_sample(spec) == 1) {
      names.push_back(spec.name);
    } else if (wanted.size() == 1 && spec.dtype != DType::string) {
      return {{index, read_matrix(text, spec, has_labels)}};
    } else {
      throw InputError("a table has one value a sample for each input, but \"{}\" has shape {}; give an .npz",
                       spec.name, format_dimensions(spec));
    }
  }
  SheetRow nearest;
  std::ptrdiff_t most = 0;
  const auto place = find_header(text, [&](const SheetRow& row, char delimiter) {
    const auto found =
        std::ranges::count_if(names, [&](const auto& name) { return column_named(row, name).has_value(); });
    if (delimiter == ' ' && names.size() == 1) return false;
    if (found > std::exchange(most, std::max(most, found))) nearest = row;
    return found == std::ssize(names);
  });
  if (!place && wanted.size() == 1 && inputs[wanted[0]].dtype != DType::string)
    return {{wanted[0], read_matrix(text, inputs[wanted[0]], has_labels)}};
  if (!place) {
    std::erase_if(names, [&](const std::string& name) { return column_named(nearest, name).has_value(); });
    throw InputError("no column is named {}{}", quoted_list(names),
                     most == 0 ? "" : "; its header has: " + one_line(quoted_list(nearest.cells), 300));
  }
  const auto groups = mapped(wanted, [&](std::size_t index) {
    const std::size_t column = column_named(place->header, inputs[index].name).value();
    if (has_labels && column == label_column(place->header))
      throw InputError("its column \"{}\" would be both an input and the labels", inputs[index].name);
    return SheetColumns{{column}, *inputs[index].dtype};
  });
  Tensors tensors = read_columns(body_under(split_rows(text, {place->delimiter}), place->row), groups);
  std::map<std::size_t, Tensor> result;
  for (std::size_t i = 0; i < wanted.size(); ++i) result[wanted[i]] = std::move(tensors[i]);
  return result;
}

}  // namespace bakeoff
