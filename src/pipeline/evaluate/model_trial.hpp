// A ModelTrial runs the model before anything is converted, so that a task or labels that do not fit it are
// refused early.
#pragma once

#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

/// Its methods throw InputError for what does not fit, and Fault if the model fails.
class ModelTrial {
 public:
  /// Starts the reference, or failing that any row in full precision. Throws Error if none runs.
  /// The workload is by default that of the smallest batch.
  explicit ModelTrial(const ModelProblem& its_problem, std::optional<std::size_t> its_workload = {});

  /// Finds the model's class for each class of the labelled boxes.
  Binding number_boxes();
  /// Takes the first call through the tasks, the user's scripts and the metric. The labels must be bound by
  /// now.
  void try_task();

  /// Returns the frames of a stream, each with the state that the model has there, for a quantiser or a
  /// trace.
  Given with_states(Given frames);

  /// Loads the model anew for these inputs' shapes. Returns nothing if it refuses them.
  std::optional<Tensors> answer_at_size(const Tensors& inputs);
  CheckPlan checks() const;

  const ModelProblem& problem;
  std::size_t workload = 0;
  std::optional<Worker> worker;
  Tensors first_outputs;

 private:
  Candidate candidate_;
};

}  // namespace bakeoff
