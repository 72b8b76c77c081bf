#include "data/sheet.hpp"

#include <csv.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/bytes.hpp"
#include "os/encoding.hpp"

namespace bakeoff {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    result.append(text, done, at - done).append(to);
  text = result.append(text, done);
}

class Splitter {
 public:
  explicit Splitter(char delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_space_func(&parser_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  }
  Splitter(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  void add_line(std::string_view line) {
    ++row_.line;
    if (rows.empty() && row_.cells.empty() && line.starts_with("# "))
      line.remove_prefix(2);  // As numpy.savetxt writes a header.
    if (csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) != line.size())
      throw std::bad_alloc();
    if (too_wide_) throw InputError("line {} has more than {} columns", row_.line, format_count(max_columns));
  }
  void finish() { csv_fini(&parser_, on_cell, on_row, this); }

  std::vector<SheetRow> rows;

 private:
  static void on_cell(void* bytes, std::size_t count, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    splitter.too_wide_ = splitter.too_wide_ || splitter.row_.cells.size() == max_columns;
    if (splitter.too_wide_) return;
    std::string cell(count == 0 ? "" : static_cast<const char*>(bytes), count);
    replace_all(cell, "\u00a0", " ");
    splitter.row_.cells.emplace_back(trim(cell));
  }

  static void on_row(int /*terminator*/, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    auto& cells = splitter.row_.cells;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty()) splitter.rows.push_back({splitter.row_.line, std::exchange(cells, {})});
  }

  csv_parser parser_{};
  SheetRow row_;
  bool too_wide_ = false;
};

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
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = to_utf8(text, "UTF-16");
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    throw InputError("it is neither an .npy, .npz, IDX or ONNX .pb file nor a table in UTF-8");
  replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (sheet.is_cut) text.resize(text.rfind('\n') + 1);
  return sheet;
}

std::vector<SheetRow> split_rows(std::string_view text, char delimiter, std::size_t max_rows) {
  Splitter splitter(delimiter);
  while (!text.empty() && splitter.rows.size() < max_rows) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    splitter.add_line(line);
    text.remove_prefix(line.size());
  }
  splitter.finish();
  return std::move(splitter.rows);
}

bool is_numeric(const std::string& cell) { return parse_spelt(cell, '.') || parse_spelt(cell, ','); }

bool is_missing(const std::string& cell) {
  const std::string word = lower_case(cell);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" || word == "null" ||
         word == "none" || word == "?" || word == "-";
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
