// This file tells a detector's head by the shapes, the names and the values of its outputs.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

struct HeadChoice {
  Head head;
  std::string why;
};

/// Returns the head that --decode names, or else the one that the outputs show. Throws InputError if they do
/// not fit the named one.
std::optional<HeadChoice> choose_head(const TaskQuestion& question);

}  // namespace bakeoff
