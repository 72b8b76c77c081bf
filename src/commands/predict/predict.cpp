#include "commands/predict/predict.hpp"

#include "base/core/lists.hpp"
#include "base/core/units.hpp"
#include "inputs/workload/split.hpp"
#include "pipeline/judge/samples.hpp"

namespace bakeoff {
namespace {

void answer_samples(const Problem& problem, Candidate& candidate, Worker& worker, std::size_t top,
                    const TakeAnswer& take) {
  const CheckPlan checks = problem.plan_checks(problem.feed(candidate.row.workload), {&candidate});
  const Feed feed = checks.feed.naming_photos(candidate.load.pipeline.has_value());
  const Tensors first_outputs = worker.answer(feed.call(0), false).tensors;
  const Tasks tasks = choose_tasks(checks.question(first_outputs));
  require_heeded(problem.settings.task, tasks);
  use_head(worker, checks, tasks, false);

  const std::size_t batch = static_cast<std::size_t>(feed.batch()), samples = sample_count(feed.given());
  for (std::size_t first = 0; first < samples; first += batch) {
    const Tensors inputs = feed.call(first / batch);
    const Message<Reply> reply = worker.answer(inputs, false);
    for (std::size_t sample = first; sample < std::min(samples, first + batch); ++sample) {
      Predicted own{candidate.row, feed.given(), sample, tasks, {}, reply.tensors};
      for (Tensor& output : own.outputs) {
        if (batch > 1 && !output.shape.empty() && output.shape[0] == feed.batch())
          output = Array::of(output).rows(sample - first, 1);
      }
      own.predictions = mapped(tasks.all, [&](const TaskPointer& task) {
        const std::size_t output = task->outputs.front();
        const bool can_read = task->head || (task->has_answers() &&
                                             reply.tensors.at(output).shape == first_outputs[output].shape);
        return can_read
                   ? task->predict(task->read(sample_for(checks, *task, inputs, reply, sample)), sample, top)
                   : Prediction{};
      });
      take(std::move(own));
    }
    problem.engine.progress.detail(count_of(first, "sample"));
  }
}

}  // namespace

std::vector<Row> predict(const Problem& problem, std::size_t top, const TakeAnswer& take) {
  Plan plan = problem.plan(problem.specs);
  plan.references.clear();
  const Launcher launcher = problem.launcher();
  launcher.build(plan);
  problem.engine.progress.begin("predicting");
  for (Candidate& candidate : plan.candidates) {
    try {
      std::optional<Worker> worker;
      launcher.load(candidate, worker, [&](const StringMap& facts) {
        if (facts.contains("device") && facts.at("device") != candidate.row.device)
          throw Fault{Status::unavailable, "load", "the runtime fell back to " + facts.at("device")};
        answer_samples(problem, candidate, *worker, top, take);
      });
    } catch (const Fault& fault) {
      fault.mark(candidate.row);
    }
  }
  problem.files.require_unchanged();
  return mapped(plan.candidates, &Candidate::row);
}

}  // namespace bakeoff
