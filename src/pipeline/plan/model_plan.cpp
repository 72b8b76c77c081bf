#include "pipeline/plan/model_plan.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/core/units.hpp"
#include "inputs/image/preprocessing.hpp"
#include "pipeline/plan/selection.hpp"
#include "pipeline/plan/shapes.hpp"

namespace bakeoff {
namespace {

constexpr double tf32_tolerance = 5e-3;

/// The values of an input that decides a shape or a branch, if they are the same in every call.
std::optional<std::vector<double>> constant_of(const TensorSpec& spec, const GivenInput& given,
                                               const Shape& shape) {
  if (spec.usage.decides.empty() || (!given.fill && given.calls.size() != 1)) return std::nullopt;
  std::vector<double> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = given.fill ? given.fill->at(0) : given.calls[0].at(i);
  // JSON and doubles must carry them exactly.
  return std::ranges::all_of(values, [](double value) { return std::abs(value) < 0x1p53; })
             ? std::optional(values)
             : std::nullopt;
}

PipelineRequest pipeline_for(const Wiring& wiring, const PipelineChoice& choice, const GivenPhotos& photos) {
  const auto input =
      static_cast<std::size_t>(std::ranges::find(wiring.inputs, photos.input) - wiring.inputs.begin());
  PipelineRequest request{input, choice.script, choice.is_reduced, photos.preprocessing};
  if (!wiring.moves.empty() && wiring.moves[input] != ChannelMove::none)
    request.preprocessing["layout"] = wiring.moves[input] == ChannelMove::to_last ? "nhwc" : "nchw";
  if (const auto& recoding = wiring.input_recodings[input]) {
    request.preprocessing["dtype"] = name_of(recoding->dtype);
    request.preprocessing.erase("quantise");
    if (recoding->to) request.preprocessing["quantise"] = format_quantisation(*recoding->to);
  }
  return request;
}

/// The limit on relative error that the narrowest float in the model's file calls for.
double rounding_of(const ModelDescription& model) {
  std::vector<std::optional<DType>> types{model.inner_dtype};
  if (model.narrow_weights == "fp16") types.emplace_back(DType::float16);
  if (model.narrow_weights == "bf16") types.emplace_back(DType::bfloat16);
  for (const auto* side : {&model.inputs, &model.outputs}) {
    for (const TensorSpec& spec : *side) types.push_back(spec.dtype);
  }
  double limit = 0;
  for (const auto& type : types) limit = std::max(limit, type ? default_tolerance(*type) : 0);
  return limit > 0 ? limit : default_tolerance(DType::float32);
}

struct ModelPlanner {
  Engine& engine;
  const RunSettings& settings;
  const std::vector<Source>& sources;
  const Inputs& inputs;

  Candidate plan(const CandidateSpec& spec) const {
    const Source& source = sources[spec.source];
    const ModelDescription& model = source.description;
    Candidate candidate = with_inputs(spec);
    try {
      candidate.conversion.routes = usable_routes(engine.catalog, spec.choice, source, spec.precision);
      candidate.lacking = lacking_for(engine.catalog, spec.choice, source, spec.precision);
      require_runnable(spec, engine.machine.usable_cpus);
      require_fit(candidate, model);
      plan_shapes(engine.catalog, spec, inputs.workloads[spec.workload], settings.purpose, candidate);
    } catch (const Fault& fault) {
      fault.mark(candidate.row);
    }
    candidate.row.source = source.path;
    if (spec.precision == "fp32" && (model.is_quantised || !model.narrow_weights.empty()))
      candidate.row.stored_precision = model.is_quantised ? "int8" : model.narrow_weights + " weights";
    return candidate;
  }

  /// The candidate takes the workload's inputs in its own source's order, types and layout.
  Candidate with_inputs(const CandidateSpec& spec) const {
    const Source& source = sources[spec.source];
    const ModelDescription& model = source.description;
    const Workload& workload = inputs.workloads[spec.workload];
    const Given& given = *inputs.given[spec.workload];
    Candidate candidate = begin_candidate(engine, spec, workload);
    Wiring& wiring = candidate.wiring = source.wiring;
    StepNeeds& needs = candidate.conversion.needs;
    for (std::size_t i = 0; i < model.inputs.size(); ++i) {
      const TensorSpec& own = model.inputs[i];
      const WorkloadInput& input = workload.inputs[wiring.inputs[i]];
      wiring.moves.push_back(model.from_example ? ChannelMove::none : move_to_fit(input.shape, own));
      const auto& recoding = wiring.input_recodings[i];
      needs.inputs.push_back(
          {own.name, recoding ? recoding->dtype : input.dtype, moved(input.shape, wiring.moves[i])});
      needs.batch_axes.push_back(input.batched ? std::optional(input.batch_axis) : std::nullopt);
      if (auto values = constant_of(own, given.inputs[wiring.inputs[i]], input.shape);
          values && !contains(given.states(), wiring.inputs[i], &StateLink::input))
        needs.constants[own.name] = std::move(*values);
      candidate.row.shapes[own.name] = needs.inputs[i].shape;
    }
    if (std::ranges::count(wiring.moves, ChannelMove::none) == std::ssize(wiring.moves)) wiring.moves.clear();
    needs.options.emplace("quantised", model.is_quantised ? "yes" : "no");
    candidate.conversion.source = source.artifact;
    candidate.conversion.clients.source = source.reference.backend;
    candidate.load.inputs = needs.inputs;
    candidate.load.outputs = names_of(model.outputs);
    candidate.load.spoils_inputs = model.writes_inputs;
    candidate.has_decoder_script = settings.task.has_decoder_script();
    if (!spec.pipeline.name.empty())
      candidate.load.pipeline = pipeline_for(wiring, spec.pipeline, given.photos.value());
    return candidate;
  }

  void require_fit(const Candidate& candidate, const ModelDescription& model) const {
    if (model.is_quantised && candidate.load.precision != "fp32" && candidate.load.precision != "int8")
      throw Fault{Status::unsupported, "plan", "the source is already quantised, and runs only as it is"};
    if (candidate.is_hosted_in_python() && !candidate.backend->python->executable())
      throw Fault{Status::unavailable, "plan", "its pipeline or its decoder needs Python 3.11 or later"};
    std::string conflict = inputs.workloads[candidate.row.workload].unsupported;
    for (std::size_t i = 0; conflict.empty() && i < model.inputs.size(); ++i) {
      const InputSpec& input = candidate.load.inputs[i];
      conflict = shape_conflict(model.inputs[i], input.shape, model.from_example);
      if (!model.from_example && model.inputs[i].dtype != input.dtype)
        conflict = fmt::format("input \"{}\" is {} where the first source's is {}", input.name,
                               model.inputs[i].kind, name_of(input.dtype));
    }
    if (!conflict.empty()) throw Fault{Status::unsupported, "plan", conflict};
  }

  void choose_judgement(const CandidateSpec& spec, Candidate& candidate) const {
    const Source &source = sources[spec.source], &first_source = sources.front();
    const ModelDescription &own = source.description, &first = first_source.description;
    const std::string& precision = spec.precision;
    if (rounding_of(own) > rounding_of(first)) candidate.rounding = rounding_of(own);
    if (precision == "tf32") candidate.rounding = std::max(tf32_tolerance, candidate.rounding.value_or(0));
    if (precision == "fp16") candidate.rounding = default_tolerance(DType::float16);
    if (precision == "bf16") candidate.rounding = default_tolerance(DType::bfloat16);
    const bool has_task_limit =
        settings.max_accuracy_drop || settings.task.max_kl || settings.task.min_agreement;
    const bool is_stored_lower =
        own.is_quantised || (own.has_integer_weights() && !first.has_integer_weights());
    candidate.is_judged_by_task = !first.is_quantised && (precision == "int8" || is_stored_lower ||
                                                          (candidate.rounding && has_task_limit));
    // A copy in another format or precision is meant to give the first source's answers.
    const bool is_like_first = source.format == first_source.format &&
                               own.has_integer_weights() == first.has_integer_weights() &&
                               rounding_of(own) == rounding_of(first);
    candidate.may_be_retrained = (settings.inputs.labels || !settings.task.metric.empty()) &&
                                 source.artifact.key != first_source.artifact.key &&
                                 (is_like_first || settings.max_accuracy_drop);
    candidate.has_other_pixels = spec.pipeline.may_differ() && !candidate.is_judged_by_task;
    candidate.is_judged_by_task = candidate.is_judged_by_task || spec.pipeline.may_differ();
  }

  /// The name tells a row from the others of its workload.
  void name_row(const CandidateSpec& spec, const std::vector<CandidateSpec>& specs, Row& row) const {
    const auto varies = [&](int CandidateSpec::*member) {
      return std::ranges::count(specs, spec.*member, member) < std::ssize(specs);
    };
    row.name += " " + spec.precision;
    if (settings.pipelines.size() > 1) row.name += " via " + row.pipeline;
    if (spec.device != "cpu") row.name += " " + spec.device;
    if (varies(&CandidateSpec::threads))
      row.name += " " + count_of(static_cast<std::uint64_t>(spec.threads), "thread");
    if (varies(&CandidateSpec::concurrency)) row.name += fmt::format(" {} at once", spec.concurrency);
    if (std::set(settings.sources.begin(), settings.sources.end()).size() > 1)
      row.name = row.source + " on " + row.name;
  }

  /// The reference falls back only on routes that change no arithmetic.
  Candidate plan_reference(std::size_t workload) const {
    BackendChoice choice = sources.front().reference;
    choice.shapes = Shapes::exact;
    Candidate reference =
        plan({.choice = choice, .threads = std::ranges::max(settings.threads), .workload = workload});
    reference.row.name = format_choice(sources.front().reference);
    reference.row.options = sources.front().reference.typed_options();
    auto& routes = reference.conversion.routes;
    const auto alters = [&](const Route& route) {
      return std::ranges::any_of(route,
                                 [&](const auto& step) { return !engine.catalog.step(step).is_faithful; });
    };
    if (!routes.empty()) routes.erase(std::remove_if(routes.begin() + 1, routes.end(), alters), routes.end());
    return reference;
  }
};

}  // namespace

Plan plan_models(Engine& engine, const RunSettings& settings, const std::vector<Source>& sources,
                 const Inputs& inputs, const std::vector<CandidateSpec>& specs) {
  const ModelPlanner planner{engine, settings, sources, inputs};
  Plan plan;
  for (const CandidateSpec& spec : specs) {
    Candidate& candidate = plan.candidates.emplace_back(planner.plan(spec));
    planner.choose_judgement(spec, candidate);
    planner.name_row(spec, specs, candidate.row);
    if ((spec.route || settings.no_fallback) && candidate.row.status == Status::ok) {
      candidate.conversion.routes = {spec.route.value_or(candidate.conversion.routes.front())};
      candidate.lacking.clear();
    }
    if (sources.front().reference.backend != nullptr && inputs.given[spec.workload]->expected.empty() &&
        !plan.references.contains(spec.workload))
      plan.references.emplace(spec.workload, planner.plan_reference(spec.workload));
  }
  number_copies(plan.candidates);
  return plan;
}

}  // namespace bakeoff
