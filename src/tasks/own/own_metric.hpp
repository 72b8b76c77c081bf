// This is the metric of --metric FILE.py, whose script gives each sample a value.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

/// Only the script can mark samples. Its marks are these.
inline Answer own_mark(double value, bool lower_is_better) {
  return {static_cast<float>(value), lower_is_better ? 1.0F : 0.0F};
}

std::unique_ptr<Metric> own_metric();

}  // namespace bakeoff
