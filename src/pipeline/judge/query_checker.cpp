#include "pipeline/judge/query_checker.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t repeated_calls = 4, continued_tokens = 24;
/// One reply holds the logits of at most so many calls, which would otherwise count as the worker's memory.
constexpr std::size_t calls_per_reply = 8;
/// No warm memory makes a prompt's second prefill so much quicker, in so many trials in a row.
constexpr double kept_prompt_gain = 3;
constexpr int kept_prompt_trials = 4;
constexpr double least_telling_prefill_s = 1e-3;

/// Gives `take` the logits and the seconds of each of the query's first `calls`. Returns the last reply.
Reply ask_query(Worker& worker, const TokenQuery& query, std::size_t calls,
                const std::function<void(Tensor, double)>& take) {
  Reply last;
  for (std::size_t done = 0; done < calls;) {
    const std::size_t count = std::min(calls_per_reply, calls - done);
    const auto first =
        query.tokens.begin() + static_cast<std::ptrdiff_t>(done == 0 ? 0 : query.prompt + done - 1);
    const auto end = query.tokens.begin() + static_cast<std::ptrdiff_t>(query.prompt + done + count - 1);
    auto reply = worker.append(
        "check", {.prompt = done == 0 ? query.prompt : 0, .turn_s = 1, .wants_logits = true}, {first, end});
    if (reply.tensors.size() != reply.body.samples_ns.size())
      throw worker.fault(Status::failed, "check", "a generator must have one output");
    for (std::size_t call = 0; call < reply.tensors.size(); ++call, ++done)
      take(std::move(reply.tensors[call]), static_cast<double>(reply.body.samples_ns[call]) * 1e-9);
    last = std::move(reply.body);
  }
  return last;
}

}  // namespace

Reference take_logits(Worker& worker, const QueryPlan& queries) {
  Reference reference;
  const Stopwatch watch = worker.context().stopwatch();
  for (std::size_t index = 0; index < queries.passages && (index < 2 || watch.seconds() < queries.scoring_s);
       ++index) {
    ask_query(worker, queries.passage(index), passage_calls, [&](Tensor logits, double /*seconds*/) {
      const auto values = logits_in(logits);
      if (values.empty() || !std::isfinite(kl_of_logits(values, values)))
        throw worker.fault(Status::failed, "check", "its logits are not finite numbers of float32");
      reference.answers.add({std::move(logits)}, worker.context().scratch);
    });
  }
  return reference;
}

void QueryChecker::check(Worker& worker) {
  std::size_t call = 0;
  for (std::size_t index = 0; call < checks_->reference->answers.size(); ++index) {
    ask_query(worker, checks_->queries->passage(index), passage_calls, [&](Tensor logits, double seconds) {
      logits_.add(checks_->reference->answers[call]->front(), logits);
      if (call == 0) first_call_s_ = seconds;
      if (call++ >= repeated_calls) return;
      sketcher_.add({logits});
      first_logits_.push_back(std::move(logits));
    });
  }
  check_again(worker);
  look_for_kept_prompts(worker);
}

Reply QueryChecker::check_again(Worker& worker) {
  std::size_t call = 0;
  return ask_query(worker, checks_->queries->passage(0), repeated_calls,
                   [&](const Tensor& logits, double /*seconds*/) {
                     const auto before = logits_in(first_logits_[call++]), now = logits_in(logits);
                     if (before.empty() || !violation_.empty()) return;
                     if (const double kl = before.size() == now.size() ? kl_of_logits(before, now) : HUGE_VAL;
                         !(kl <= limit() / 100))
                       violation_ = fmt::format(
                           "it answers a prompt otherwise the second time, by a KL of {:.2g}, so a reset "
                           "does not clear its cache",
                           kl);
                   });
}

/// Timed prompts all differ, but a runtime that keeps them is not doing what the others do.
void QueryChecker::look_for_kept_prompts(Worker& worker) {
  double fresh_s = 0, repeat_s = 0;
  for (int trial = 0; trial < kept_prompt_trials; ++trial) {
    const TokenQuery query =
        checks_->queries->timed(checks_->queries->text.size() / 3 + static_cast<std::size_t>(trial));
    ask_query(worker, query, 1, [&](const Tensor& /*logits*/, double seconds) { fresh_s = seconds; });
    ask_query(worker, query, 1, [&](const Tensor& /*logits*/, double seconds) { repeat_s = seconds; });
    if (fresh_s < std::max(kept_prompt_gain * repeat_s, least_telling_prefill_s)) return;
  }
  violation_ = fmt::format("it keeps prompts across a reset: a new one takes {}, and the same one again {}",
                           format_seconds(fresh_s), format_seconds(repeat_s));
}

TokenIds QueryChecker::continuation(Worker& worker) const {
  TokenIds tokens = checks_->queries->sample_prompt;
  const std::size_t prompt = tokens.size();
  while (tokens.size() < std::min(prompt + continued_tokens, checks_->queries->context_tokens)) {
    const bool is_first = tokens.size() == prompt;
    const auto reply = worker.append("check", {.prompt = is_first ? prompt : 0, .wants_logits = true},
                                     is_first ? std::span(tokens) : std::span(tokens).last(1));
    const auto logits = logits_in(reply.tensors.at(0));
    if (logits.empty()) break;
    tokens.push_back(std::ranges::max_element(logits) - logits.begin());
  }
  return tokens;
}

double QueryChecker::limit() const {
  return candidate_->is_lowered() ? checks_->queries->max_kl.value_or(lower_precision_kl) : full_precision_kl;
}

Agreement QueryChecker::result() const {
  Agreement agreement = logits_.result(limit());
  if (violation_.empty() || !agreement.kl) return agreement;
  agreement.verdict = Verdict::fail;
  agreement.reason = violation_;
  return agreement;
}

}  // namespace bakeoff
