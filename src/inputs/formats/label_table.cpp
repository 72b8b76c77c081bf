#include "inputs/formats/label_table.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/columns.hpp"
#include "inputs/formats/file_join.hpp"

namespace bakeoff {
namespace {

struct LabelRows {
  std::optional<SheetRow> header;
  SheetRows body;
  std::size_t column = 0;
  std::string note;
};

/// A table that names files may name more than there are. Any other is not read far past the samples.
SheetRows rows_within_reason(std::string_view text, char delimiter, const LabelRequest& request,
                             bool may_name_files) {
  const std::size_t most =
      may_name_files && !request.files.empty() ? SIZE_MAX : 2 * request.samples + max_head_rows;
  SheetRows rows = split_rows(text, {delimiter, most});
  if (rows.size() == most)
    throw InputError("it has more than {} for {}", count_of(most - max_head_rows, "label"),
                     count_of(request.samples, "sample"));
  if (rows.empty()) throw InputError("it has no rows");
  return rows;
}

/// Whether the first row's word is no class: the model does not know it, and no other row has it.
bool begins_with_heading(const SheetRows& rows, std::size_t column, const ClassNames& names) {
  const std::string& word = rows.front().cell(column);
  const auto has_it = [&](const SheetRow& row) { return row.cell(column) == word; };
  return rows.size() > 1 && !is_numeric(word) && !is_missing(word) && !names.knows(word) &&
         std::ranges::count_if(rows, has_it) == 1;
}

/// Caffe's lists have a file's name, a space and a number. The name may have spaces too.
bool split_off_numbers(SheetRows& rows, const LabelRequest& request) {
  const auto name_in = [](const SheetRow& row) {
    return std::string(trim(row.cells[0].substr(0, row.cells[0].rfind(' '))));
  };
  const auto is_pair = [&](const SheetRow& row) {
    const std::size_t space = row.cells[0].rfind(' ');
    return space != std::string::npos && parse_integer(row.cells[0].substr(space)) &&
           !request.names.knows(row.cells[0]);
  };
  if (!std::ranges::all_of(rows, is_pair)) return false;
  // "class 1" is a name, and shows it by coming again.
  if (!has_extension(name_in(rows.front())) &&
      (rows.size() < 2 || name_in(rows.front()) == name_in(rows.back())))
    return false;
  for (SheetRow& row : rows)
    row = {row.line, {name_in(row), row.cells[0].substr(row.cells[0].rfind(' ') + 1)}, 2};
  return true;
}

LabelRows lone_column(std::string_view text, const LabelRequest& request) {
  SheetRows head = head_rows(text, no_delimiter);
  const bool is_list = !head.empty() && split_off_numbers(head, request);
  SheetRows rows = rows_within_reason(text, no_delimiter, request, is_list);
  if (is_list && split_off_numbers(rows, request)) return {.body = std::move(rows), .column = 1};
  if (heads_names(rows.front().cells[0]))
    throw InputError("no column is plainly the classes; head one \"label\"");
  // Words before numbers are a title or a heading. Before words, only one row too many shows a heading.
  const bool are_numbers = holds_numbers(rows, 0) || is_numeric(rows.back().cells[0]);
  while ((are_numbers || rows.size() == request.samples + 1) && rows.front().line <= max_head_rows &&
         begins_with_heading(rows, 0, request.names))
    rows.erase(rows.begin());
  return {.body = std::move(rows)};
}

/// A table of several labels a sample has a column for each of the model's classes.
std::vector<std::size_t> class_columns(const SheetRow& header, const LabelRequest& request) {
  std::vector<std::size_t> columns;
  for (std::size_t number = 0; request.wants_class_sets && number < request.names.all().size(); ++number) {
    const auto column = column_named(header, request.names.all()[number]);
    if (!column) return {};
    columns.push_back(*column);
  }
  return columns;
}

std::optional<std::size_t> wanted_column(const SheetRow& header, const LabelRequest& request) {
  if (const auto columns = class_columns(header, request); !columns.empty()) return columns.front();
  const auto scores = request.wants_scores || request.takes_anything
                          ? column_named(header, std::array{"score", "similarity", "similarity_score",
                                                            "relevance", "relatedness_score"})
                          : std::nullopt;
  return scores && (request.wants_scores || !label_column(header)) ? scores : label_column(header);
}

/// Returns the one column of numbers that does not merely count the rows.
std::optional<std::size_t> lone_number_column(const SheetRows& rows) {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < rows.front().width; ++column) {
    const auto body = std::span(rows).subspan(is_numeric(rows.front().cell(column)) ? 0 : 1);
    if (holds_numbers(body, column) && !counts_rows(body, column)) found.push_back(column);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

LabelRows find_label_rows(std::string_view text, const LabelRequest& request) {
  const auto place = find_header(text, [&](const SheetRow& row, char delimiter) {
    const auto column = wanted_column(row, request);
    // Below the first row, a lone "y" or "target" is a class. "class 1" is one anywhere.
    if (!column || (row.line > 1 && row.cells.size() == 1 && !lower_case(row.cells[0]).starts_with("label")))
      return false;
    return delimiter != ' ' || std::ranges::any_of(row.cells, heads_names);
  });
  if (place) {
    SheetRows rows = rows_within_reason(text, place->delimiter, request, place->header.width > 1);
    return {place->header, body_under(std::move(rows), place->row),
            wanted_column(place->header, request).value()};
  }
  const char delimiter = regular_delimiter(text);
  const SheetRows lines = head_rows(text, no_delimiter);
  // ImageNet's names have commas in them.
  if (delimiter == no_delimiter || (!lines.empty() && request.names.knows(lines.back().cells[0])))
    return lone_column(text, request);
  LabelRows found{.body = rows_within_reason(text, delimiter, request, true)};
  require_one_width(found.body);
  auto column = request.wants_scores ? lone_number_column(found.body)
                                     : unheaded_label_column(found.body, request.names);
  if (!column && request.takes_anything) column = lone_number_column(found.body);
  if (!column)
    throw InputError("no column is plainly the {}; head one \"label\"",
                     request.wants_scores ? "scores" : "classes");
  found.column = *column;
  const bool may_have_header = found.body.size() != request.samples;
  if (delimiter == json_lines ||
      (may_have_header && begins_with_heading(found.body, *column, request.names))) {
    found.header = found.body.front();
    found.body = body_under(std::move(found.body), 0);
  }
  found.note = found.header ? fmt::format("The labels are the column \"{}\".", found.header->cell(*column))
                            : fmt::format("The labels are column {}.", *column + 1);
  return found;
}

/// Whether the column is meant to say which sample a row is for.
bool may_name_files(const LabelRows& table, std::size_t column) {
  const std::string heading = table.header ? simplified(table.header->cell(column)) : "none";
  // These are the row numbers that pandas adds.
  if ((heading.empty() || heading == "index" || heading == "unnamed0") && counts_rows(table.body, column))
    return false;
  const std::string& first = table.body.front().cell(column);
  if (column == table.column || first.empty()) return false;
  if (has_extension(first) || (table.header && heads_names(table.header->cell(column)))) return true;
  return (!is_numeric(first) || parse_integer(first)) &&
         10 * distinct_cells(table.body, column) > 9 * table.body.size();
}

SheetRows rows_in_order(const LabelRows& table, const FileJoin& join, std::size_t column,
                        const std::vector<std::string>& files) {
  SheetRows ordered;
  std::vector<const std::string*> claimed(table.body.size());
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (join.rows[file].empty()) {
      throw InputError(
          "column {}, with names such as \"{}\", names only {} of the {} sample files, and not {}",
          column + 1, one_line(table.body.front().cell(column), 60), join.named, files.size(), files[file]);
    }
    const SheetRow& first = table.body[join.rows[file].front()];
    for (const std::size_t index : join.rows[file]) {
      const SheetRow& row = table.body[index];
      if (const std::string* other = std::exchange(claimed[index], &files[file]))
        throw InputError("line {}: \"{}\" could be {} or {}; name each with its folder and extension",
                         row.line, row.cell(column), *other, files[file]);
      if (row.cell(table.column) != first.cell(table.column))
        throw InputError("lines {} and {} give {} different classes", first.line, row.line, files[file]);
    }
    ordered.push_back(first);
  }
  return ordered;
}

/// Returns whether a column names the files. It must then name each, and the rows take their order.
bool order_by_file(LabelRows& table, const std::vector<std::string>& files) {
  std::optional<FileJoin> best;
  std::size_t best_column = 0;
  for (std::size_t column = 0; !files.empty() && column < table.body.front().cells.size(); ++column) {
    if (!may_name_files(table, column)) continue;
    const auto names = mapped(table.body, [&](const SheetRow& row) { return row.cell(column); });
    FileJoin join = join_files(names, files);
    if (join.named == 0 && counts_rows(table.body, column)) continue;
    if (best && std::pair(join.named, best->looseness) <= std::pair(best->named, join.looseness)) continue;
    best = std::move(join);
    best_column = column;
  }
  if (best) table.body = rows_in_order(table, *best, best_column, files);
  return best.has_value();
}

}  // namespace

std::optional<std::size_t> unheaded_label_column(std::span<const SheetRow> rows, const ClassNames& names) {
  const auto body = rows.subspan(rows.size() > 1 ? 1 : 0);  // The first may be a header.
  std::vector<std::size_t> found, ids;
  for (std::size_t column = 0; column < rows.front().width; ++column) {
    const auto all = [&](auto test) {
      return std::ranges::all_of(
          body, [&](const SheetRow& row) { return test(std::string(trim(row.cell(column)))); });
    };
    const bool repeats = 2 * distinct_cells(body, column) <= body.size();
    if (all([](const std::string& cell) { return parse_integer(cell).has_value(); })) {
      (repeats || column > 0 ? found : ids).push_back(column);
    } else if (holds_numbers(body, column)) {
      return std::nullopt;
    } else if (all([&](const std::string& cell) {
                 return names.knows(cell) || (repeats && cell.size() < 40 && !has_extension(cell));
               })) {
      found.push_back(column);
    }
  }
  // A number that never comes again is a class only beside words.
  const bool is_beside_ids =
      !ids.empty() && found.size() == 1 && 2 * distinct_cells(body, found[0]) > body.size();
  return found.size() == 1 && !is_beside_ids ? std::optional(found[0]) : std::nullopt;
}

FoundLabels table_labels(std::string_view text, const LabelRequest& request) {
  LabelRows table = find_label_rows(text, request);
  const bool is_joined = order_by_file(table, request.files);
  if (const auto columns = table.header ? class_columns(*table.header, request) : std::vector<std::size_t>{};
      !columns.empty())
    return {read_columns(table.body, {{columns, DType::int64}}).front(), is_joined};
  for (const SheetRow& row : table.body) {
    if (row.cell(table.column).empty() && !request.wants_class_sets)
      throw InputError("line {} has no class", row.line);
  }
  const auto is_truth = [&](const SheetRow& row) {
    const std::string word = lower_case(row.cell(table.column));
    return (word == "true" || word == "false") && !request.names.knows(word);
  };
  const bool are_numbers =
      holds_numbers(table.body, table.column) || std::ranges::all_of(table.body, is_truth);
  const bool may_be_real = request.wants_scores || request.takes_anything;
  const DType dtype = !are_numbers ? DType::string : may_be_real ? DType::float64 : DType::int64;
  return {read_columns(table.body, {{{table.column}, dtype}}).front(), is_joined, table.note};
}

}  // namespace bakeoff
