// These functions find the samples' classes in a table.
#pragma once

#include <functional>
#include "inputs/formats/class_names.hpp"
#include "inputs/formats/sheet.hpp"
#include "inputs/image/bitmap.hpp"

namespace bakeoff {

struct LabelRequest {
  std::size_t samples = 0;
  std::vector<std::string> files;  ///< If each sample is a file, these are their paths in the folder.
  ClassNames names;
  /// If the samples are photos, this gives the upright size of each, which is 0x0 for a broken one.
  std::function<std::vector<Size>()> photo_sizes;
  // The following say what the model and the flags make likely, where the labels could be read in two ways.
  bool wants_scores = false, wants_class_sets = false, may_be_masks = true, may_be_boxes = true;
  bool may_be_binary = false;   ///< Scores that are all 0 or 1 are then classes.
  bool takes_anything = false;  ///< The user's own metric will read them.
};

struct FoundLabels {
  /// They are numbers (int64) or names; or scores (float64); or a row of 0 and 1 for each sample.
  Tensor classes;
  bool is_joined = false;  ///< They are in the order of the files, and not in the table's own.
  std::string note;        ///< It says which column they are, unless its heading does.
};

/// Throws InputError.
FoundLabels table_labels(std::string_view text, const LabelRequest& request);

/// Without a heading to go by, this finds the one column of classes beside columns of text or row numbers.
std::optional<std::size_t> unheaded_label_column(std::span<const SheetRow> rows, const ClassNames& names);

}  // namespace bakeoff
