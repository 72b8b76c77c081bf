#include "engine/rules.hpp"

#include <algorithm>

namespace bakeoff {
namespace {

/// Runtimes approximate a sigmoid to a few roundings of 1, however near 0 its result is.
constexpr double sigmoid_noise = 0x1p-21;

/// A model that computes in less cannot be held to more, whatever the type of its outputs.
double least_tolerance(const ModelDescription& model, const Workload& workload) {
  if (model.rounding) return *model.rounding;
  double tolerance = model.inner_dtype ? default_tolerance(*model.inner_dtype) : 0;
  // Where an output has no step of its own, one is taken to be 1/255 of its range.
  if (model.is_quantised) tolerance = std::max(tolerance, quantisation_steps / 255);
  bool has_double = false;
  for (const auto& input : workload.inputs) {
    tolerance = std::max(tolerance, default_tolerance(input.dtype));
    has_double = has_double || input.dtype == DType::float64;
  }
  return has_double ? tolerance : std::max(tolerance, default_tolerance(DType::float32));
}

std::string name_of_axis_0(const TensorSpec& spec) {
  return spec.dimensions && !spec.dimensions->empty() ? spec.dimensions->front().name : "";
}

}  // namespace

AnswerCheck answer_check_for(const ModelDescription& model, const Workload& workload,
                             const Tolerance& tolerance) {
  std::vector<OutputRule> rules;
  for (const TensorSpec& output : model.outputs) {
    OutputRule& rule =
        rules.emplace_back(OutputRule{output.name, output.origin.step, output.origin.chosen_by});
    if (output.origin.is_sigmoid && output.dtype == DType::float32) rule.noise = sigmoid_noise;
    const auto scores = std::ranges::find(model.outputs, output.origin.scores, &TensorSpec::name);
    if (!output.origin.scores.empty() && scores != model.outputs.end())
      rule.scores = scores - model.outputs.begin();
  }
  Tolerance own = tolerance;
  own.summation = workload.summation_error;
  return {std::move(rules), own, least_tolerance(model, workload)};
}

std::vector<std::size_t> batched_outputs(const ModelDescription& model, const Workload& workload) {
  std::vector<std::size_t> positions;
  const auto input = std::ranges::find_if(workload.inputs, &WorkloadInput::batched);
  const std::string batch =
      input == workload.inputs.end()
          ? ""
          : name_of_axis_0(model.inputs[static_cast<std::size_t>(input - workload.inputs.begin())]);
  for (std::size_t i = 0; !batch.empty() && i < model.outputs.size(); ++i) {
    if (name_of_axis_0(model.outputs[i]) == batch) positions.push_back(i);
  }
  return positions;
}

}  // namespace bakeoff
