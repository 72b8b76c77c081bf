#include "engine/scoring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

/// A message is large enough to make its own cost vanish, and small enough to stay in the cache and well
/// within the time limit for one request.
constexpr std::size_t message_bytes = 1 << 19;
constexpr double message_s = 0.25;

}  // namespace

Scoring score(Worker& worker, const Feed& feed, const Tensors& outputs) {
  const Stopwatch watch;
  Scoring scoring{Scorecard(feed.labels().value(), outputs, feed.batch())};
  const std::size_t samples = feed.labels()->classes.size(), batch = static_cast<std::size_t>(feed.batch());
  const std::size_t calls = (samples + batch - 1) / batch;

  Tensors next = feed.calls(0, 1);
  std::size_t call_bytes = 1 + outputs[scoring.card.output()].data.size();
  for (const Tensor& input : next) call_bytes += input.data.size();
  const auto mark = [&](const Tensor& answers) {
    try {
      scoring.card.add(answers);
    } catch (const Error& error) {
      throw worker.fault(Status::failed, "check", error.what());
    }
  };
  std::optional<Tensor> answers;
  double reported_s = 0;
  for (std::size_t done = 0, count = 1; count > 0;) {
    worker.post_many(std::move(next), count, scoring.card.output());
    // The driver reads on, and scores the last answers, while the worker computes.
    const double call_s = done == 0 ? message_s : scoring.inference_s / static_cast<double>(done);
    done += count;
    const auto in_time = static_cast<std::size_t>(std::min(1e6, message_s / std::max(call_s, 1e-9)));
    count = std::min(calls - done, std::max<std::size_t>(1, std::min(in_time, message_bytes / call_bytes)));
    next = count > 0 ? feed.calls(done, count) : Tensors{};
    if (answers) mark(*answers);
    auto reply = worker.collect(count > 0 ? Worker::Then::run_on : Worker::Then::stop);
    scoring.inference_s += reply.body.seconds;
    answers = std::move(reply.tensors.at(0));
    if (watch.seconds() < reported_s + 2) continue;
    reported_s = watch.seconds();
    worker.progress().detail(fmt::format("scored {} of {}", format_count(std::min(samples, done * batch)),
                                         count_of(samples, "sample")));
  }
  mark(answers.value());
  if (!scoring.card.is_complete())
    throw worker.fault(Status::failed, "check",
                       "the output that is scored does not have an answer for each sample");
  scoring.wall_s = watch.seconds();
  return scoring;
}

}  // namespace bakeoff
