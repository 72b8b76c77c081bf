#include "engine/reference.hpp"

namespace bakeoff {
namespace {

/// The driver holds the answers: no more than this, or eight times it for those that a task is judged on.
constexpr std::size_t max_answer_bytes = 32 << 20;

}  // namespace

Reference take_answers(Worker& worker, const Feed& feed, AnswerCheck check, const Ration& ration) {
  Reference reference;
  const Stopwatch watch;
  std::size_t bytes = 0;
  for (std::size_t call = 0; call < feed.size(); ++call) {
    const bool is_enough =
        call >= ration.least_calls && (watch.seconds() > ration.cap_s || bytes > max_answer_bytes);
    if (is_enough || (call >= timed_calls && bytes > 8 * max_answer_bytes)) break;
    for (const Tensor& output : reference.answers.emplace_back(worker.answer(feed.call(call), false).tensors))
      bytes += output.data.size();
  }
  const Tensors first = feed.call(0);
  bool inputs_differ = false;
  for (std::size_t call = 1; call < reference.answers.size() && !inputs_differ; ++call)
    inputs_differ = feed.call(call) != first;
  check.add(reference.answers.front(), worker.answer(first, false).tensors);
  reference.doubt = doubt_reference(reference.answers, inputs_differ, check.result());
  // Where a batch size is baked in, the rows say so.
  if (feed.labels() && answer_output(reference.answers.front(), feed.batch(), true))
    reference.card = score(worker, feed, reference.answers.front()).card;
  return reference;
}

Reference Oracle::consult(Candidate& candidate, const Feed& feed, const AnswerCheck& check,
                          const Ration& ration) {
  if (candidate.fault) throw Fault(*candidate.fault);
  std::optional<Fault> first;
  do {
    try {
      if (!worker_) worker_.emplace(launcher_, candidate, launcher_.context.scratch.fresh("-reference.log"));
      worker_->ask("load", candidate.load);
      Reference reference = take_answers(*worker_, feed, check, ration);
      worker_->ask("load", UnloadRequest{});
      reference.name = candidate.name + (first ? " (on a copy that computes the same)" : "");
      return reference;
    } catch (const Fault& fault) {
      worker_.reset();
      first = first.value_or(fault);
    }
  } while (may_be_the_files_fault(first->status) && !preparer_.reroute(candidate, nullptr));
  throw Fault(*first);
}

}  // namespace bakeoff
