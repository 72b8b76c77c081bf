#include "pipeline/judge/check_plan.hpp"

#include <algorithm>
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// Runtimes approximate a sigmoid to a few roundings of 1, however near 0 its result is.
constexpr double sigmoid_noise = 0x1p-21;

/// Photos differ in what they cost to decode, so slices go through about this many.
constexpr std::size_t timed_photos = 16;

/// A model that computes in less cannot be held to more, whatever the type of its outputs.
double least_tolerance(const ModelDescription& model, const Workload& workload) {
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

std::string name_of_batch_axis(const TensorSpec& spec) {
  return spec.dimensions && !spec.dimensions->empty() ? (*spec.dimensions)[spec.batch_axis].name : "";
}

/// Returns the outputs whose axis 0 is declared to be the inputs' batch axis.
std::vector<std::size_t> batched_outputs(const ModelDescription& model, const Workload& workload) {
  std::vector<std::size_t> positions;
  const auto input = std::ranges::find_if(workload.inputs, &WorkloadInput::batched);
  const std::string batch =
      input == workload.inputs.end()
          ? ""
          : name_of_batch_axis(model.inputs[static_cast<std::size_t>(input - workload.inputs.begin())]);
  for (std::size_t i = 0; !batch.empty() && i < model.outputs.size(); ++i) {
    if (name_of_batch_axis(model.outputs[i]) == batch) positions.push_back(i);
  }
  return positions;
}

bool has_varying_work(const std::string& op) {
  std::string name = lower_case(op);
  std::erase(name, '_');
  return name == "loop" || name == "while" || name.find("nonmaxsuppression") != name.npos ||
         name.find("nms") != name.npos;
}

}  // namespace

CheckPlan plan_output_checks(const Feed& feed, const std::vector<TensorSpec>& outputs,
                             const Tolerance& tolerance, double least_tolerance) {
  std::vector<OutputRule> rules;
  for (const TensorSpec& output : outputs) {
    OutputRule& rule =
        rules.emplace_back(OutputRule{output.name, output.origin.step, output.origin.chosen_by});
    if (output.origin.is_sigmoid && output.dtype == DType::float32) rule.noise = sigmoid_noise;
    const auto scores = std::ranges::find(outputs, output.origin.scores, &TensorSpec::name);
    if (!output.origin.scores.empty() && scores != outputs.end()) rule.scores = scores - outputs.begin();
  }
  return {feed, {std::move(rules), tolerance, least_tolerance}};
}

CheckPlan plan_model_checks(const Source& source, const Workload& workload, const Feed& feed,
                            const RunSettings& settings, const Opener& opener) {
  const ModelDescription& model = source.description;
  CheckPlan checks =
      plan_output_checks(feed, model.outputs, settings.tolerance, least_tolerance(model, workload));
  TaskPlan& task =
      checks.task.emplace(TaskPlan{.model = &model,
                                   .request = settings.task,
                                   .input_shapes = mapped(workload.inputs, &WorkloadInput::shape),
                                   .limits = {settings.max_accuracy_drop, settings.tolerance.relative,
                                              settings.task.max_kl, settings.task.min_agreement},
                                   .allows_near_misses = !settings.tolerance.relative &&
                                                         !settings.tolerance.absolute && !feed.has_expected(),
                                   .keeps_samples = settings.keeps_samples,
                                   .opener = opener});
  for (std::size_t input = model.inputs.size(); input-- > 0;) {
    if (lower_case(model.inputs[input].name).find("mask") != std::string::npos) task.mask = input;
  }
  if (feed.has_photos())
    checks.rotation = std::max(timed_calls, timed_photos / static_cast<std::size_t>(feed.batch()));
  if (feed.given().stream) checks.rotate_widely();
  if (!feed.has_expected()) checks.batched_outputs = batched_outputs(model, workload);
  if (!source.uncompared.empty())
    checks.uncompared = "not every output was compared: " + join(source.uncompared);
  for (const auto& entry : model.inventory.operators) {
    if (has_varying_work(entry.first)) checks.varying_operators.push_back(entry.first);
  }
  return checks;
}

}  // namespace bakeoff
