#include "inputs/formats/sheet.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/encoding.hpp"
#include "inputs/formats/bytes.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_json_keys = 4096;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    result.append(text, done, at - done).append(to);
  text = result.append(text, done);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

class CsvParser {
 public:
  CsvParser(const Splitting& splitting, unsigned char options) {
    csv_init(&parser_, options);
    csv_set_delim(&parser_, static_cast<unsigned char>(splitting.delimiter));
    csv_set_space_func(
        &parser_, splitting.keeps_spaces ? +[](unsigned char) { return 0; }
                                         : +[](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  }
  CsvParser(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  csv_parser* get() { return &parser_; }

 private:
  csv_parser parser_{};
};

/// Whether it follows RFC 4180 to the letter, and how many rows it then has.
std::optional<std::size_t> strict_rows(std::string_view text, char delimiter) {
  CsvParser parser({delimiter}, CSV_STRICT | CSV_STRICT_FINI);
  std::size_t rows = 0;
  const auto count = [](int /*terminator*/, void* total) { ++*static_cast<std::size_t*>(total); };
  const bool is_valid =
      csv_parse(parser.get(), text.data(), text.size(), nullptr, count, &rows) == text.size() &&
      csv_fini(parser.get(), nullptr, count, &rows) == 0;
  return is_valid ? std::optional(rows) : std::nullopt;
}

/// Most writers of TSV quote nothing. That shows where every line is a whole row only without quoting.
bool are_quotes_text(std::string_view text, char delimiter) {
  if (delimiter != '\t' || text.find('"') == text.npos) return false;
  std::size_t lines = 0;
  std::ptrdiff_t tabs = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (line.empty()) continue;
    if (lines++ == 0) tabs = std::ranges::count(line, '\t');
    if (std::ranges::count(line, '\t') != tabs) return false;
  }
  return tabs > 0 && strict_rows(text, delimiter) != lines;
}

class Splitter {
 public:
  explicit Splitter(const Splitting& splitting) : splitting_(splitting), parser_(splitting, 0) {}

  /// Returns the line of the first row whose quotes do not pair up, or 0.
  std::size_t split(std::string_view text) {
    if (are_quotes_text(text, splitting_.delimiter)) csv_set_quote(parser_.get(), 0);
    std::size_t number = 0, unpaired = 0;
    while (!text.empty() && rows.size() < splitting_.max_rows) {
      const char* const start = text.data();
      row_.line = ++number;
      std::string_view line = take_line(text);
      if (rows.empty() && line.starts_with("# ")) line.remove_prefix(2);  // As numpy.savetxt writes a header.
      if (add_line(line) || trim(line).empty()) continue;
      // A quoted cell may have several lines. A stray quote would swallow rows in the same way.
      for (bool has_ended = false; !has_ended && !text.empty(); ++number)
        has_ended = add_line(take_line(text));
      if (unpaired == 0 && !strict_rows({start, text.begin()}, splitting_.delimiter)) unpaired = row_.line;
    }
    return unpaired;
  }

  SheetRows rows;

 private:
  /// Returns whether it ended a row.
  bool add_line(std::string_view line) {
    has_ended_ = false;
    for (const std::string_view part : {line, std::string_view("\n")}) {
      if (csv_parse(parser_.get(), part.data(), part.size(), on_cell, on_row, this) != part.size())
        throw std::bad_alloc();
    }
    if (too_wide_) throw InputError("line {} has more than {} columns", row_.line, format_count(max_columns));
    return has_ended_;
  }

  static void on_cell(void* bytes, std::size_t count, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    splitter.too_wide_ = splitter.too_wide_ || splitter.row_.cells.size() == max_columns;
    // Columns are lined up with any number of spaces.
    if (splitter.too_wide_ || (count == 0 && splitter.splitting_.delimiter == ' ')) return;
    std::string& cell =
        splitter.row_.cells.emplace_back(count == 0 ? "" : static_cast<const char*>(bytes), count);
    if (splitter.splitting_.keeps_spaces) return;
    replace_all(cell, "\u00a0", " ");
    cell = std::string(trim(cell));
  }

  static void on_row(int /*terminator*/, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    splitter.has_ended_ = true;
    auto& cells = splitter.row_.cells;
    const std::size_t width = cells.size();
    while (!cells.empty() && trim(cells.back()).empty()) cells.pop_back();
    if (!cells.empty()) splitter.rows.push_back({splitter.row_.line, std::exchange(cells, {}), width});
  }

  Splitting splitting_;
  CsvParser parser_;
  SheetRow row_;
  bool too_wide_ = false, has_ended_ = false;
};

SheetRows split_json_lines(std::string_view text, std::size_t max_rows) {
  SheetRows rows(1);
  std::map<std::string, std::size_t> columns;
  for (std::size_t number = 1; !text.empty() && rows.size() < max_rows; ++number) {
    const std::string_view line = take_line(text);
    if (trim(line).empty()) continue;
    const auto object = nlohmann::ordered_json::parse(line, nullptr, false);
    if (!object.is_object()) throw InputError("line {} is not a JSON object", number);
    SheetRow row{number};
    for (const auto& [key, value] : object.items()) {
      if (!value.is_primitive()) continue;
      const auto [column, is_new] = columns.emplace(key, columns.size());
      if (is_new) rows.front().cells.push_back(key);
      if (columns.size() > max_json_keys)
        throw InputError("by line {} it has more than {} keys", number, max_json_keys);
      row.cells.resize(std::max(row.cells.size(), column->second + 1));
      if (!value.is_null())
        row.cells[column->second] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    rows.push_back(std::move(row));
  }
  for (SheetRow& row : rows) row.width = columns.size();
  return rows;
}

/// Where to cut off a file's head: after a line, and if one is near, after one that no quoted cell goes on
/// from.
std::size_t end_of_whole_rows(std::string_view text) {
  const std::size_t last = text.rfind('\n') + 1;
  auto quotes = std::ranges::count(text.substr(0, last), '"');
  for (std::size_t end = last; end > 0 && last - end < 1 << 16; --end) {
    if (text[end - 1] == '\n' && quotes % 2 == 0) return end;
    quotes -= text[end - 1] == '"' ? 1 : 0;
  }
  return last;
}

/// `mark` is the decimal mark. The other of "." and "," may group thousands, as may spaces and apostrophes.
std::optional<double> parse_spelt(std::string text, char mark) {
  replace_all(text, "\u2212", "-");
  for (const char* space : {"\u202f", "\u2019", "'"}) replace_all(text, space, " ");
  if (text.starts_with('+')) text.erase(0, 1);
  std::ranges::replace(text, mark == '.' ? ',' : '.', ' ');
  const std::size_t end = std::min(text.find(mark), text.size());
  const auto groups = split(std::string_view(text).substr(0, end), ' ');
  if (groups.size() > 1) {
    const auto first = parse_integer(groups[0]);
    const bool in_threes = std::all_of(groups.begin() + 1, groups.end(),
                                       [](const std::string& group) { return group.size() == 3; });
    if (!in_threes || first.value_or(0) == 0 || std::abs(*first) > 999) return std::nullopt;
  }
  std::string plain = join(groups, "") + text.substr(end);
  std::ranges::replace(plain, mark, '.');
  return text.ends_with(' ') ? std::nullopt : parse_number(plain);
}

/// The first cell that only one mark can read decides.
char decimal_mark(std::span<const SheetRow> rows, const std::vector<SheetColumns>& groups) {
  std::optional<std::pair<std::size_t, std::string>> doubtful;
  for (const SheetRow& row : rows) {
    for (const SheetColumns& group : groups) {
      for (const std::size_t column : group.indexes) {
        const std::string& cell = row.cell(column);
        if (group.dtype == DType::string || cell.find_first_of(".,") == std::string::npos) continue;
        const bool by_point = parse_spelt(cell, '.').has_value();
        if (by_point != parse_spelt(cell, ',').has_value()) return by_point ? '.' : ',';
        if (by_point && !doubtful && cell.find(',') != std::string::npos) doubtful = {row.line, cell};
      }
    }
  }
  if (doubtful)
    throw InputError(
        "line {}: the comma in \"{}\" may be a decimal mark or group thousands; write numbers as 1234.5",
        doubtful->first, doubtful->second);
  return '.';
}

double read_number(const SheetRow& row, std::size_t column, DType dtype, char mark) {
  const std::string& cell = row.cell(column);
  const std::string word = lower_case(cell);
  std::optional<double> value = word == "true" || word == "yes"   ? 1.0
                                : word == "false" || word == "no" ? 0.0
                                                                  : parse_spelt(cell, mark);
  if (is_missing(cell)) value = std::nan("");
  if (value && (is_float(dtype) || cast(Tensor::of(DType::float64, {}, std::span(&*value, 1)), dtype)))
    return *value;
  throw InputError("line {}, column {}: \"{}\" is not {}", row.line, column + 1, one_line(cell, 40),
                   is_float(dtype)
                       ? (mark == '.' ? "a number" : "a number with a decimal comma, as the others are")
                       : fmt::format("a whole number that {} holds", name_of(dtype)));
}

}  // namespace

const std::string& SheetRow::cell(std::size_t column) const {
  static const std::string none;
  return column < cells.size() ? cells[column] : none;
}

SheetText read_sheet_text(const std::filesystem::path& path, std::size_t max_bytes) {
  SheetText sheet{open_bytes(path)->read(0, max_bytes + 1)};
  std::string& text = sheet.text;
  sheet.is_cut = text.size() > max_bytes;
  text = decode_text(text);
  if (text.find('\0') != std::string::npos)
    throw InputError(
        "it is neither an .npy, .npz, IDX or ONNX .pb file nor text in UTF-8; if it is text, save it as "
        "UTF-8");
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (sheet.is_cut) text.resize(end_of_whole_rows(text));
  return sheet;
}

SheetRows split_rows(std::string_view text, const Splitting& splitting) {
  if (splitting.delimiter == json_lines) return split_json_lines(text, splitting.max_rows);
  Splitter splitter(splitting);
  if (const std::size_t line = splitter.split(text); line > 0)
    throw InputError(
        "line {} opens a quote that is not closed; a quote within a quoted cell is written twice", line);
  return std::move(splitter.rows);
}

SheetRows head_rows(std::string_view text, char delimiter) {
  if (delimiter == json_lines) return split_json_lines(text, max_head_rows);
  Splitter splitter({delimiter, max_head_rows});
  splitter.split(text);
  return std::move(splitter.rows);
}

std::string_view delimiters_of(std::string_view text) {
  // The comma comes late, since it may also be the decimal mark between other delimiters.
  return trim(text).starts_with(json_lines) ? "{" : ";\t|, ";
}

bool is_numeric(const std::string& cell) {
  return parse_integer(cell) || parse_spelt(cell, '.') || parse_spelt(cell, ',');
}

bool is_missing(const std::string& cell) {
  return contains(std::array{"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}, lower_case(cell));
}

std::string simplified(const std::string& name) {
  std::string result = lower_case(name);
  std::erase_if(result, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; });
  return result.empty() ? name : result;
}

Tensors read_columns(std::span<const SheetRow> rows, const std::vector<SheetColumns>& groups) {
  const char mark = decimal_mark(rows, groups);
  Tensors tensors;
  for (const SheetColumns& group : groups) {
    std::vector<std::string> strings;
    std::vector<double> numbers;
    for (const SheetRow& row : rows) {
      for (const std::size_t column : group.indexes) {
        if (group.dtype != DType::string) {
          numbers.push_back(read_number(row, column, group.dtype, mark));
        } else if (!is_utf8(strings.emplace_back(row.cell(column)))) {
          throw InputError("line {}, column {}: the text is not UTF-8; save the file as UTF-8", row.line,
                           column + 1);
        }
      }
    }
    const Shape shape{std::ssize(rows), std::ssize(group.indexes)};
    tensors.push_back(group.dtype == DType::string ? Tensor::of_strings(shape, strings)
                                                   : Tensor::of(group.dtype, shape, numbers));
  }
  return tensors;
}

}  // namespace bakeoff
