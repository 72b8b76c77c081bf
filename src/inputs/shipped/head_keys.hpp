// These are the keys under which task.json stores a detector's head. Workers are told it in the same form.
#pragma once

#include "base/core/error.hpp"
#include "base/core/json.hpp"
#include "inputs/image/head.hpp"

namespace bakeoff {

inline void to_json(Json& json, HeadKind kind) { json = head_names.at(static_cast<std::size_t>(kind)); }

inline void from_json(const Json& json, HeadKind& kind) {
  const auto* found = std::ranges::find(head_names, json.get<std::string>());
  if (found == head_names.end()) throw InputError("there is no head {}", dump(json));
  kind = static_cast<HeadKind>(found - head_names.begin());
}

void fields(auto& field, Size& value) {
  field("width", value.width);
  field("height", value.height);
}

void fields(auto& field, Head& value) {
  field("kind", value.kind);
  field("outputs", value.outputs);
  field("size", value.size);
  field("columns", value.columns);
  field("relative", value.is_relative);
  field("maybe_relative", value.may_be_relative);
  field("y_first", value.is_y_first);
  field("background", value.has_background);
  field("in_photo", value.is_in_photo);
}

void fields(auto& field, Suppression& value) {
  field("min_score", value.min_score);
  field("iou", value.iou);
  field("most", value.most);
}

void fields(auto& field, Quantisation& value) {
  field("scale", value.scale);
  field("zero_point", value.zero_point);
}

}  // namespace bakeoff
