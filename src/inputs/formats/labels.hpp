// This file reads what --labels names.
#pragma once

#include "base/core/labels.hpp"
#include "inputs/formats/label_table.hpp"

namespace bakeoff {

/// `path` is an array, a table or COCO's JSON; or a folder of YOLO's text files, of masks, or with a folder
/// for each class. Adds to `notes` what a reader could not take for granted. Throws InputError.
Labels read_labels(const std::filesystem::path& path, const LabelRequest& request,
                   std::vector<std::string>& notes);

}  // namespace bakeoff
