// This file gives each of a model's outputs a task, and the labels a metric.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

struct Tasks {
  /// The first holds the model's answer. An inner state beside it, such as `last_hidden_state`, has no task.
  std::vector<TaskPointer> all;
  std::shared_ptr<const Metric> metric;  ///< It is null without labels or a script.
  bool has_own_metric = false;
  bool has_meaning = true;  ///< It is false if without_meaning() made these.
  TaskRecord record;

  const Task& main() const { return *all.front(); }
  /// Returns null for an output that has no task.
  const Task* of_output(std::size_t output) const;
};

/// Labels that are classes or boxes must be bound. Throws InputError if the outputs do not suit the request
/// or the labels.
Tasks choose_tasks(const TaskQuestion& question);

/// Takes every output for one whose meaning is not known, as where the outputs change their shapes.
Tasks without_meaning(const TaskQuestion& question);

/// Throws InputError if the request has a setting that none of the tasks heeds.
void require_heeded(const TaskRequest& request, const Tasks& tasks);

}  // namespace bakeoff
