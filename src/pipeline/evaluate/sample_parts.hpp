// A search must not see the samples that give its verdict, or a gate could be passed by trying often.
#pragma once

#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// Fewer samples than this are not divided. They are too few for any task's gate.
inline constexpr std::size_t least_samples_to_divide = 16;

/// These are two copies of a problem, with no sample in common. The verdict's has none that calibrate either.
struct SampleParts {
  explicit SampleParts(const ModelProblem& whole);

  ModelProblem search, verdict;
  bool is_divided = true;  ///< It is false if a workload has too few samples, and both parts have them all.
};

/// Returns the problem with at most `count` of each workload's samples to judge by and to calibrate on, and
/// without labels or a metric.
ModelProblem with_few_samples(ModelProblem problem, std::size_t count);

}  // namespace bakeoff
