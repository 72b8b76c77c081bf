// Each --pipeline flag names a way from a photo's file to a tensor, and those ways race.
#pragma once

#include "pipeline/context/context.hpp"

namespace bakeoff {

inline constexpr std::string_view own_pipeline = "bakeoff";

struct PipelineChoice {
  std::string name;  ///< It is empty if the model is timed on tensors that are ready.
  fs::path script;   ///< It is empty for bakeoff's own pipeline.
  bool is_reduced = false;

  /// Returns whether it may give other pixels than those that the reference gets.
  bool may_differ() const { return is_reduced || !script.empty(); }
};

/// A name is "bakeoff", "reduced", "none", that of a file in the installation's pipelines/, or a path. Gives
/// at least one. Throws InputError.
std::vector<PipelineChoice> choose_pipelines(const Context& context, const std::vector<std::string>& names,
                                             bool has_photos);

}  // namespace bakeoff
