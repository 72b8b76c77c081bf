#include "pipeline/judge/reference.hpp"
#include "pipeline/judge/answer_reader.hpp"
#include "pipeline/judge/query_checker.hpp"

namespace bakeoff {
namespace {

/// The reference answers until it has given this much, or eight times it for those that a task is judged on.
constexpr std::size_t max_answer_bytes = 32 << 20;

/// Where a batch size is baked in, the outputs have no answer for each sample. The rows then say so.
Tasks tasks_for(const CheckPlan& checks, const Tensors& first) {
  if (!checks.task) return {};
  const auto is_single = [&](const Tensor& output) {
    return output.shape.empty() || output.shape.front() != checks.feed.batch();
  };
  const auto& labels = checks.feed.labels();
  const bool lacks_classes =
      labels && labels->kind == LabelKind::classes && is_single(first.at(labels->output.index));
  const bool is_baked_in =
      checks.feed.batch() > 1 && !first.empty() && (lacks_classes || std::ranges::all_of(first, is_single));
  return is_baked_in ? without_meaning(checks.question(first)) : choose_tasks(checks.question(first));
}

void weigh_trust(Reference& reference, const CheckPlan& checks) {
  if (!reference.tasks.has_meaning && reference.doubt.reason.empty() &&
      (checks.feed.labels() || !checks.task->request.metric.empty()))
    reference.doubt.reason = "nothing could be scored, because " + reference.tasks.record.why;
  if (!reference.tasks.metric) return;
  const Metric::Trust trust = reference.tasks.metric->trust(reference.kept.marks);
  reference.earns_trust = trust.is_earned && trust.doubt.empty();
  if (reference.doubt.reason.empty()) reference.doubt.reason = trust.doubt;
}

/// Returns whether the outputs themselves are to be kept for one more call.
bool keeps_more(const Reference& reference, const Feed& feed, const AnswerBudget& budget, double seconds) {
  const std::size_t calls = reference.answers.size(),
                    samples = calls * static_cast<std::size_t>(feed.batch());
  const std::uint64_t bytes = reference.answers.bytes();
  if (calls >= feed.size()) return false;
  const bool are_judged = samples < std::min(budget.task_samples, usual_task_samples) &&
                          std::ranges::any_of(reference.tasks.all, &Task::needs_values);
  if (calls < timed_calls || (are_judged && samples < SampleNeed{}.least)) return true;
  return calls < budget.least_calls || are_judged ? bytes <= 8 * max_answer_bytes
                                                  : seconds <= budget.cap_s && bytes <= max_answer_bytes;
}

}  // namespace

Reference take_answers(Worker& worker, const CheckPlan& checks, const Feed& feed,
                       const AnswerBudget& budget) {
  const Stopwatch watch = worker.context().stopwatch();
  const Tensors first = feed.call(0);
  Message<Reply> reply = worker.answer(first, false);
  Reference reference{.tasks = tasks_for(checks, reply.tensors)};
  if (use_head(worker, checks, reference.tasks)) reply = worker.answer(first, false);
  AnswerReader reader(checks, feed, reference.tasks, reply.tensors);
  reader.add(first, reply);

  AnswerSpread spread;
  bool inputs_differ = false;
  for (;;) {
    spread.add(reply.tensors);
    reference.answers.add(std::move(reply.tensors), worker.context().scratch);
    if (!keeps_more(reference, feed, budget, watch.seconds())) break;
    const Tensors inputs = reader.next_call();
    inputs_differ = inputs_differ || inputs != first;
    reply = reader.ask(worker, inputs);
  }
  reader.read_up_to(worker, budget.task_samples);
  reader.mark_all(worker);
  const auto first_answer = reference.answers[0];
  if (!reader.can_read()) reference.tasks = without_meaning(checks.question(*first_answer));
  if (reader.can_read()) reference.kept = reader.finish();
  reference.kept.answers.resize(reference.tasks.all.size());

  AgreementCheck check = checks.fresh_check;
  check.add(*first_answer, worker.answer(first, false).tensors);
  reference.doubt =
      doubt_reference(spread, inputs_differ, check.result(),
                      first.empty() ? "make inputs on which it has values" : "try real inputs with --data");
  weigh_trust(reference, checks);
  return reference;
}

Reference expected_answers(const CheckPlan& checks, Scratch& scratch) {
  const std::vector<Tensors>& expected = checks.feed.given().expected;
  Reference reference{.name = "your expected outputs",
                      .doubt = {.excuses_ties = false},
                      .tasks = tasks_for(checks, expected.front())};
  AnswerReader reader(checks, checks.feed, reference.tasks, expected.front());
  for (const Tensors& answer : expected) {
    if (checks.task) reader.add(checks.feed.call(reference.answers.size()), {{}, answer});
    reference.answers.add(answer, scratch);
  }
  if (!reader.can_read()) reference.tasks = without_meaning(checks.question(expected.front()));
  if (reader.can_read()) reference.kept = reader.finish();
  reference.kept.answers.resize(reference.tasks.all.size());
  weigh_trust(reference, checks);
  return reference;
}

void adopt_answers(Reference& reference, const CheckPlan& checks) {
  const auto first = reference.answers[0];
  reference.tasks =
      reference.tasks.has_meaning ? tasks_for(checks, *first) : without_meaning(checks.question(*first));
  reference.kept.answers.resize(reference.tasks.all.size());
  weigh_trust(reference, checks);
}

std::shared_ptr<const Reference> ReferenceRunner::answers(const Launcher& launcher, Candidate& candidate,
                                                          const CheckPlan& checks) {
  Remembered fresh{{&checks.feed.given(), candidate.row.workload, checks.budget.least_calls},
                   checks.budget.task_samples};
  for (const Remembered& old : remembered_) {
    if (old.question == fresh.question && old.task_samples >= fresh.task_samples) return old.reference;
  }
  const Route first_route = candidate.row.setup.route;
  launcher.load(candidate, worker_, [&](const StringMap& /*facts*/) {
    Reference reference = checks.queries ? take_logits(*worker_, *checks.queries)
                                         : take_answers(*worker_, checks, checks.feed, checks.budget);
    worker_->ask("load", UnloadRequest{});
    reference.name = candidate.row.name +
                     (candidate.row.setup.route == first_route ? "" : " (on a copy that computes the same)");
    fresh.reference = std::make_shared<const Reference>(std::move(reference));
  });
  fresh.bytes = fresh.reference->answers.bytes();
  for (const Answers& answers : fresh.reference->kept.answers) {
    for (const Answer& answer : answers) fresh.bytes += answer.size() * sizeof(float);
  }
  for (remembered_bytes_ += fresh.bytes; !remembered_.empty() && remembered_bytes_ > 2 * max_answer_bytes;
       remembered_.pop_front())
    remembered_bytes_ -= remembered_.front().bytes;
  return remembered_.emplace_back(std::move(fresh)).reference;
}

}  // namespace bakeoff
