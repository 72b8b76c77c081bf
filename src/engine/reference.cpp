#include "engine/reference.hpp"

namespace bakeoff {
namespace {

/// The driver holds the answers; beyond the timed calls, no more than this.
constexpr std::size_t max_answer_bytes = 32 << 20;

}  // namespace

Reference take_answers(Worker& worker, const Feed& feed, AnswerCheck check, double cap_s) {
  Reference reference;
  const Stopwatch watch;
  std::size_t bytes = 0;
  for (std::size_t call = 0; call < feed.size(); ++call) {
    if (call >= timed_calls && (watch.seconds() > cap_s || bytes > max_answer_bytes)) break;
    for (const Tensor& output : reference.answers.emplace_back(worker.answer(feed.call(call), false).tensors))
      bytes += output.data.size();
  }
  const Tensors first = feed.call(0);
  bool inputs_differ = false;
  for (std::size_t call = 1; call < reference.answers.size() && !inputs_differ; ++call)
    inputs_differ = feed.call(call) != first;
  check.add(reference.answers.front(), worker.answer(first, false).tensors);
  reference.doubt = doubt_reference(reference.answers, inputs_differ, check.result());
  return reference;
}

Reference Oracle::consult(Candidate& candidate, const Feed& feed, const AnswerCheck& check, double cap_s) {
  if (candidate.fault) throw Fault(*candidate.fault);
  std::optional<Fault> first;
  do {
    try {
      if (!worker_) worker_.emplace(launcher_, candidate, launcher_.context.scratch.fresh("-reference.log"));
      worker_->ask("load", candidate.load);
      Reference reference = take_answers(*worker_, feed, check, cap_s);
      worker_->ask("load", UnloadRequest{});
      reference.name =
          format_choice(candidate.source->reference) + (first ? " (on a copy that computes the same)" : "");
      return reference;
    } catch (const Fault& fault) {
      worker_.reset();
      first = first.value_or(fault);
    }
  } while (may_be_the_files_fault(first->status) && !preparer_.reroute(candidate, nullptr));
  throw Fault(*first);
}

}  // namespace bakeoff
