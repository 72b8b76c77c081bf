// What one sample's outputs say, in a few numbers.
#pragma once

#include "check/task.hpp"

namespace bakeoff {

struct ClassScore {
  std::int64_t number = 0;
  std::string name;  ///< Empty if there is none.
  double probability = 0;
  double score = 0;  ///< As the model gave it.
};

struct OutputDigest {
  std::string name, dtype;
  Shape shape;
  std::optional<double> least, mean, most;  ///< Of the finite values, if there are any.
  std::uint64_t not_finite = 0;
  std::vector<std::string> first;   ///< The first few values.
  std::vector<ClassScore> classes;  ///< The top ones, if it holds a classifier's scores.
};

/// `class_names` are used if there is one for each score, or for each but a first class of background.
OutputDigest digest(const std::string& name, const Tensor& output, std::optional<Task> task, std::size_t top,
                    const std::vector<std::string>& class_names);

}  // namespace bakeoff
