#include "inputs/formats/texts.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "inputs/formats/columns.hpp"
#include "inputs/formats/label_table.hpp"
#include "inputs/formats/table.hpp"

namespace bakeoff {
namespace {

using Columns = std::vector<std::size_t>;

constexpr std::array text_headings{"text",  "sentence", "review", "content",  "comment",
                                   "tweet", "message",  "body",   "document", "sms"};
/// In the order in which models are trained on them.
constexpr std::array<std::array<const char*, 2>, 16> pair_headings{{
    {"sentence1", "sentence2"},
    {"sentence_a", "sentence_b"},
    {"premise", "hypothesis"},
    {"question1", "question2"},
    {"text1", "text2"},
    {"text_a", "text_b"},
    {"text", "text_pair"},
    {"query", "passage"},
    {"query", "document"},
    {"query", "doc"},
    {"query", "text"},
    {"query", "answer"},
    {"question", "context"},
    {"question", "passage"},
    {"question", "sentence"},
    {"question", "answer"},
}};

Columns known_columns(const SheetRow& header) {
  for (const auto& [first, second] : pair_headings) {
    const auto one = column_named(header, first), other = column_named(header, second);
    if (one && other) return {*one, *other};
  }
  const auto lone = column_named(header, text_headings);
  return lone ? Columns{*lone} : Columns{};
}

/// Empty unless the header has each of them.
Columns asked_columns(const std::vector<std::string>& asked, const SheetRow& header) {
  Columns columns;
  for (const std::string& name : asked) {
    const std::int64_t number = parse_integer(name).value_or(0);
    const bool is_place = number >= 1 && static_cast<std::uint64_t>(number) <= header.width;
    const auto column =
        is_place ? std::optional(static_cast<std::size_t>(number - 1)) : column_named(header, name);
    if (!column) return {};
    columns.push_back(*column);
  }
  return columns;
}

struct TextTable {
  std::optional<SheetRow> header;
  SheetRows body;
};

std::optional<HeaderPlace> find_text_header(std::string_view text, const TextRequest& request) {
  const auto is_name = [](const std::string& asked) { return !parse_integer(asked); };
  return find_header(text, [&](const SheetRow& row, char delimiter) {
    // Further down, a lone word is more likely a sample than a heading under a title.
    if (delimiter == ' ' || (row.line > 1 && row.cells.size() == 1)) return false;
    const auto is_heading = [](const std::string& cell) { return cell.size() < 40 && !is_numeric(cell); };
    if (delimiter == json_lines) return true;
    if (std::ranges::any_of(request.columns, is_name)) return !asked_columns(request.columns, row).empty();
    return std::ranges::all_of(row.cells, is_heading) && (label_column(row) || !known_columns(row).empty());
  });
}

TextTable split_table(std::string_view text, const TextRequest& request,
                      std::optional<char> known_delimiter) {
  if (const auto place = find_text_header(text, request)) {
    const char delimiter =
        place->header.width == 1 && place->delimiter != json_lines ? no_delimiter : place->delimiter;
    return {place->header,
            body_under(split_rows(text, {.delimiter = delimiter, .keeps_spaces = true}), place->row)};
  }
  TextTable table{.body = split_rows(text, {.delimiter = known_delimiter.value_or(regular_delimiter(text)),
                                            .keeps_spaces = true})};
  if (table.body.empty()) throw InputError("it has no rows");
  require_one_width(table.body);
  // A word above a column of numbers or of classes is a heading, and so is a row of words above sentences.
  const SheetRow first = table.body.front();
  const auto rest = std::span(table.body).subspan(1);
  const auto labels = first.width > 1 ? unheaded_label_column(table.body, request.names) : std::nullopt;
  const auto has_space = [](std::string_view cell) { return trim(cell).find(' ') != cell.npos; };
  const auto sentences = std::ranges::count_if(
      rest, [&](const SheetRow& row) { return std::ranges::any_of(row.cells, has_space); });
  const auto is_word = [&](const std::string& cell) {
    return !has_space(cell) && !is_numeric(cell) && !request.names.knows(cell);
  };
  if (first.width > 1 && !request.has_labels && std::ranges::all_of(first.cells, is_word) && sentences >= 4 &&
      10 * sentences >= 9 * std::ssize(rest))
    return {first, body_under(std::move(table.body), 0)};
  for (std::size_t column = 0; column < first.width; ++column) {
    const std::string word(trim(first.cell(column)));
    const auto has_it = [&](const SheetRow& row) { return trim(row.cell(column)) == word; };
    if (!is_numeric(word) &&
        (holds_numbers(rest, column) || (request.has_labels && column == labels &&
                                         !request.names.knows(word) && std::ranges::none_of(rest, has_it))))
      return {first, body_under(std::move(table.body), 0)};
  }
  return table;
}

std::string describe(const TextTable& table, const Columns& columns) {
  const auto names = mapped(columns, [&](std::size_t column) {
    return table.header ? '"' + one_line(table.header->cell(column), 40) + '"' : std::to_string(column + 1);
  });
  return (columns.size() == 1 ? "column " : "columns ") + list_in_words(names);
}

Columns choose_columns(const TextTable& table, const TextRequest& request) {
  const SheetRow& top = table.header ? *table.header : table.body.front();
  if (!request.columns.empty()) {
    Columns asked = asked_columns(request.columns, top);
    if (asked.empty())
      throw InputError("it has no such columns as --text-columns names; line {} has: {}", top.line,
                       one_line(quoted_list(top.cells), 200));
    return asked;
  }
  if (Columns known = table.header ? known_columns(top) : Columns{}; !known.empty()) return known;
  auto labels = table.header ? label_column(top) : std::nullopt;
  if (!labels && request.has_labels) labels = unheaded_label_column(table.body, request.names);
  Columns columns;
  for (std::size_t column = 0; column < top.width; ++column) {
    const bool is_other =
        table.header && (heads_names(top.cell(column)) || simplified(top.cell(column)).starts_with("label"));
    const auto is_no_text = [&](const SheetRow& row) {
      return is_missing(row.cell(column)) || (top.width > 1 && request.names.knows(row.cell(column)));
    };
    if (column != labels && !is_other && !holds_numbers(table.body, column) &&
        !std::ranges::all_of(table.body, is_no_text))
      columns.push_back(column);
  }
  // Under unknown headings, a second column may as well be an author or a title.
  if (columns.size() > (table.header ? 1 : 2))
    throw InputError("{} hold text; name one, or a pair, as with --text-columns {},{}",
                     describe(table, columns), columns[0] + 1, columns[1] + 1);
  return columns;
}

Texts from_table(std::string_view text, const TextRequest& request, std::optional<char> delimiter,
                 const std::string& file) {
  const TextTable table = split_table(text, request, delimiter);
  const Columns columns = choose_columns(table, request);
  Texts texts;
  if (columns.empty()) return texts;
  for (const SheetRow& row : table.body) {
    auto& sample = texts.samples.emplace_back();
    for (const std::size_t column : columns) {
      if (!is_utf8(sample.emplace_back(row.cell(column))))
        throw InputError("line {}: the text is not UTF-8; save the file as UTF-8", row.line);
    }
    if (std::ranges::all_of(sample, &std::string::empty)) throw InputError("line {} has no text", row.line);
  }
  if (table.body.front().width > 1)
    texts.notes.push_back(
        fmt::format("The text is {}{}.", describe(table, columns), columns.size() == 2 ? ", as a pair" : ""));
  if (table.header && label_column(*table.header) && !request.reads_all)
    texts.notes.push_back(
        fmt::format("The table has labels too; --labels {} scores them.", shell_word(file)));
  return texts;
}

Texts from_lines(const std::vector<std::string>& lines) {
  Texts texts;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (!is_utf8(lines[line]))
      throw InputError("line {}: the text is not UTF-8; save the file as UTF-8", line + 1);
    if (!trim(lines[line]).empty()) texts.samples.push_back({std::string(trim(lines[line]))});
  }
  if (texts.samples.empty()) throw InputError("it has no sentences");
  return texts;
}

}  // namespace

Texts read_texts(const std::filesystem::path& path, const TextRequest& request) {
  const std::string extension =
      lower_case((lower_case(path.extension()) == ".gz" ? path.stem() : path).extension());
  return parse_table(path, request.reads_all, [&](std::string_view text) {
    const std::vector<std::string> lines =
        extension == ".txt" ? split(text, '\n') : std::vector<std::string>{};
    const auto has_tab = [](const std::string& line) { return trim(line).find('\t') != line.npos; };
    const auto has_words = [](const std::string& line) { return !trim(line).empty(); };
    // Text with a tab in nearly every line is a table, whatever its file is called.
    if (extension == ".txt" && request.columns.empty() &&
        4 * std::ranges::count_if(lines, has_tab) <= 3 * std::ranges::count_if(lines, has_words))
      return from_lines(lines);
    return from_table(text, request,
                      extension == ".txt" || extension == ".tsv" ? std::optional('\t') : std::nullopt, path);
  });
}

}  // namespace bakeoff
