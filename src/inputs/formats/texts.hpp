// This file finds the samples in a file of text: a sentence a line, or one or two columns of a table.
#pragma once

#include "inputs/formats/class_names.hpp"

namespace bakeoff {

struct TextRequest {
  std::vector<std::string> columns;  ///< --text-columns names these, by heading or by number from 1.
  bool reads_all = false;
  bool has_labels = false;  ///< They are in the same table.
  ClassNames names;
};

struct Texts {
  std::vector<std::vector<std::string>> samples;  ///< Each is one text, or a pair.
  std::vector<std::string> notes;
};

/// No samples if it is a table without text. Throws InputError.
Texts read_texts(const std::filesystem::path& path, const TextRequest& request);

}  // namespace bakeoff
