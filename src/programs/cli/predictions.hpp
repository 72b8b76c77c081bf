// This file shows what one candidate makes of one sample, as a table or as JSON.
#pragma once

#include "base/core/json.hpp"
#include "commands/predict/predict.hpp"
#include "results/check/digest.hpp"
#include "results/report/table.hpp"

namespace bakeoff {

struct ShownOutput {
  OutputDigest digest;
  std::vector<ClassScore> classes;  ///< It has the top ones, if it holds a classifier's scores.
};

std::string render_classes(const std::vector<ClassScore>& classes, const char* heading, const Style& style);
/// The prediction must have boxes.
std::string render_boxes(const Prediction& answer, const Style& style);

struct ShownPrediction {
  /// With `is_main_alone`, only the outputs that hold the answer are shown.
  ShownPrediction(Predicted predicted, const ModelDescription& model, bool is_main_alone);

  bool has_classes() const;
  bool has_names() const;
  std::string render(const Style& style) const;
  void add_to(Json& entry) const;

  TaskKind task = TaskKind::other;
  Prediction answer;
  std::vector<ShownOutput> outputs;
};

}  // namespace bakeoff
