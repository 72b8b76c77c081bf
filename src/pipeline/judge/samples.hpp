// These functions hand a worker's replies to the tasks, one sample at a time.
#pragma once

#include "pipeline/judge/check_plan.hpp"
#include "pipeline/launch/worker.hpp"

namespace bakeoff {

/// Has a loaded worker decode with the main task's head, if that has one. Returns the names of a call's
/// stages then, and otherwise nothing. Throws Fault.
std::optional<std::vector<std::string>> use_head(Worker& worker, const CheckPlan& checks, const Tasks& tasks,
                                                 bool is_for_scoring = true);

std::optional<Quantisation> quantisation_of(const CheckPlan& checks, std::size_t output);

/// Returns one sample's part of an output in real numbers, without the batch axis. An output that has no such
/// axis stays whole.
Tensor part_of_sample(const CheckPlan& checks, const Tensors& outputs, std::size_t output, std::size_t index);

/// `index` counts the feed's samples, and the inputs and the reply are of the call that has it.
Sample sample_for(const CheckPlan& checks, const Task& task, const Tensors& inputs,
                  const Message<Reply>& reply, std::size_t index);

}  // namespace bakeoff
