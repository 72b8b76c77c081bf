#include "pipeline/evaluate/model_trial.hpp"

#include "base/core/error.hpp"
#include "pipeline/judge/answer_reader.hpp"
#include "pipeline/plan/model_plan.hpp"
#include "pipeline/plan/selection.hpp"
#include "tasks/detector/box_numbering.hpp"

namespace bakeoff {
namespace {

/// The numbering of boxes is left to the likeliest after this many photos.
constexpr std::size_t most_numbering_photos = 512;

std::size_t smallest_workload(const ModelProblem& problem) {
  const auto& all = problem.inputs.workloads;
  const auto least = std::ranges::min_element(
      all, {}, [](const Workload& own) { return std::pair(!own.unsupported.empty(), own.batch); });
  return static_cast<std::size_t>(least - all.begin());
}

}  // namespace

ModelTrial::ModelTrial(const ModelProblem& its_problem, std::optional<std::size_t> its_workload)
    : problem(its_problem), workload(its_workload.value_or(smallest_workload(its_problem))) {
  problem.engine.progress.begin(its_workload                     ? "trying the model"
                                : problem.settings.inputs.labels ? "trying the labels on the model"
                                                                 : "trying the task on the model");
  // A board may have no reference, and a backend that the user names may lack what its route needs.
  std::vector<CandidateSpec> specs;
  for (const auto& choices : {problem.named, std::vector<BackendChoice>{}}) {
    for (const BackendChoice& choice :
         select_backends(problem.engine.catalog, problem.sources.front(), choices, {}).choices)
      specs.push_back({.choice = choice,
                       .device = choice.backend->manifest.devices.front(),
                       .threads = std::ranges::max(problem.settings.threads),
                       .workload = workload});
  }
  Plan plan = plan_models(problem.engine, problem.settings, problem.sources, problem.inputs, specs);
  if (plan.references.contains(workload))
    plan.candidates.insert(plan.candidates.begin(), plan.references.at(workload));
  const Launcher launcher = problem.launcher();
  std::optional<Fault> first;
  for (Candidate& candidate : plan.candidates) {
    try {
      launcher.build({&candidate});
      launcher.load(candidate, worker, [&](const StringMap& /*facts*/) {
        first_outputs = worker->answer(problem.feed(workload).call(0), false).tensors;
      });
      candidate_ = candidate;
      return;
    } catch (const Fault& fault) {
      first = first.value_or(fault);
    }
  }
  throw Error("no backend can run {} to try its task{}", problem.sources.front().path,
              first ? ": " + first->reason : "");
}

std::optional<Tensors> ModelTrial::answer_at_size(const Tensors& inputs) {
  LoadRequest load = candidate_.load;
  for (std::size_t input = 0; input < inputs.size(); ++input) load.inputs[input].shape = inputs[input].shape;
  try {
    if (!worker) worker.emplace(problem.engine, candidate_, problem.settings.timeout_s);
    worker->ask("load", load);
    return worker->answer(inputs, false).tensors;
  } catch (const Fault&) {
    if (worker && worker->unanswered() > 0) worker.reset();
    return std::nullopt;
  }
}

Given ModelTrial::with_states(Given frames) {
  const Feed feed = problem.feed(workload, frames);
  StateCarrier carrier(feed);
  std::map<std::size_t, Tensors> states;
  try {
    for (std::size_t call = 0; call < feed.size(); ++call) {
      const Tensors inputs = carrier.call(call);
      for (const StateLink& link : frames.states()) states[link.input].push_back(inputs[link.input]);
      carrier.take(inputs, worker->answer(inputs, false).tensors);
    }
  } catch (const Fault& fault) {
    throw Error("{} fails on the stream: {}", problem.sources.front().path, fault.reason);
  }
  for (auto& [input, values] : states)
    frames.inputs[input] = {.dtype = frames.inputs[input].dtype, .calls = std::move(values)};
  return frames;
}

CheckPlan ModelTrial::checks() const {
  return plan_model_checks(problem.sources.front(), problem.inputs.workloads[workload],
                           problem.feed(workload), problem.settings, problem.opener());
}

Binding ModelTrial::number_boxes() {
  const CheckPlan plan = checks();
  const Tasks tasks = choose_tasks(plan.question(first_outputs));
  const Labels& labels = plan.feed.labels().value();
  BoxNumbering numbering(labels, tasks.main().head.value().classes());
  use_head(*worker, plan, tasks);
  const auto batch = static_cast<std::size_t>(plan.feed.batch());
  for (std::size_t first = 0;
       first < std::min(labels.size(), most_numbering_photos) && !numbering.is_settled(); first += batch) {
    const Message<Reply> reply = worker->answer(plan.feed.call(first / batch), false);
    for (std::size_t sample = first; sample < std::min(labels.size(), first + batch); ++sample)
      numbering.add(sample, boxes_in(tasks.main().read(sample_for(plan, tasks.main(), {}, reply, sample))));
  }
  return numbering.best();
}

void ModelTrial::try_task() {
  const CheckPlan plan = checks();
  const Tasks tasks = choose_tasks(plan.question(first_outputs));
  require_heeded(problem.settings.task, tasks);
  if (!use_head(*worker, plan, tasks) && !tasks.has_own_metric) return;
  AnswerReader reader(plan, plan.feed, tasks, first_outputs);
  reader.ask(*worker, plan.feed.call(0));
  reader.finish();
}

}  // namespace bakeoff
