// These functions read the boxes and the masks that label photos. Each throws InputError.
#pragma once

#include "base/core/labels.hpp"
#include "inputs/formats/label_table.hpp"

namespace bakeoff {

/// `read` gives the label of each of the request's samples.
Labels labels_of_kind(LabelKind kind, std::function<Tensor(std::size_t)> read, const LabelRequest& request);

/// Returns nothing unless the file is meant to be COCO's JSON of instances.
std::optional<Labels> read_coco_boxes(const std::filesystem::path& file, const LabelRequest& request,
                                      std::vector<std::string>& notes);

/// Each returns nothing unless the folder has a file of its kind for one of the samples.
std::optional<Labels> read_yolo_boxes(const std::filesystem::path& folder, const LabelRequest& request,
                                      std::vector<std::string>& notes);
std::optional<Labels> read_masks(const std::filesystem::path& folder, const LabelRequest& request,
                                 std::vector<std::string>& notes);

/// `read` gives a sample's mask as it is stored, and `name_of` names it in an error. All are read once now.
Labels masks_from(const std::function<Tensor(std::size_t)>& read,
                  const std::function<std::string(std::size_t)>& name_of, const LabelRequest& request,
                  std::vector<std::string>& notes);

}  // namespace bakeoff
