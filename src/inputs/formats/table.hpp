// These functions find a model's inputs in a table.
#pragma once

#include <map>

#include "base/core/error.hpp"
#include "base/core/units.hpp"
#include "inputs/formats/sheet.hpp"
#include "inputs/model/description.hpp"

namespace bakeoff {

/// Tables are parsed in memory. Without labels, the first samples are all that a run uses.
inline constexpr std::size_t table_head_bytes = 4 << 20;
inline constexpr std::size_t max_table_bytes = 128 << 20;

/// For each of `wanted` (positions among `inputs`), its samples as [rows, values]. Inputs of one value a
/// sample are found by their names in a header. A lone input takes the numeric columns, if there are as many
/// as it has values, and never the labels' where the table `has_labels`. Throws InputError.
std::map<std::size_t, Tensor> table_inputs(std::string_view text, const std::vector<TensorSpec>& inputs,
                                           const std::vector<std::size_t>& wanted, bool has_labels = false);

/// Gives `parse` the file's text, `whole` or its head. Errors name the file.
template <typename Parse>
auto parse_table(const std::filesystem::path& path, bool whole, Parse parse) {
  try {
    const bool too_large = whole && std::filesystem::file_size(path) > max_table_bytes;
    const SheetText sheet =
        too_large ? SheetText{"", true} : read_sheet_text(path, whole ? max_table_bytes : table_head_bytes);
    if (sheet.is_cut && whole)
      throw InputError("with labels a table is read whole, up to {}; save it as .npz, which streams",
                       format_bytes(max_table_bytes));
    return parse(sheet.text);
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

}  // namespace bakeoff
