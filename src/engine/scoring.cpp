#include "engine/scoring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

/// A message is large enough to make its own cost vanish, and small enough to wait in the socket and to stay
/// well within the time limit for one request.
constexpr std::size_t message_bytes = 160 << 10;
constexpr double message_s = 0.25;
/// A larger reply could fill the socket while the driver is still sending the next request.
constexpr std::size_t unread_reply_bytes = 64 << 10;

}  // namespace

Scoring score(Worker& worker, const Feed& feed, const Tensors& outputs) {
  const Stopwatch watch;
  Scoring scoring{Scorecard(feed.labels().value(), outputs, feed.batch())};
  const std::size_t samples = feed.labels()->classes.size(), batch = static_cast<std::size_t>(feed.batch());
  const std::size_t calls = (samples + batch - 1) / batch;
  const Tensor& answer = outputs[scoring.card.output()];
  std::size_t call_bytes = 1, answered = 0;
  for (const Tensor& input : feed.call(0)) call_bytes += input.data.size();
  const std::size_t most = std::min(message_bytes / call_bytes, unread_reply_bytes / answer.data.size());
  // With the next request waiting, the worker never idles while the driver reads and scores.
  const std::size_t ahead = answer.dtype != DType::string && answer.data.size() <= unread_reply_bytes ? 2 : 1;

  double reported_s = 0;
  for (std::size_t asked = 0; answered < calls;) {
    if (asked < calls && worker.unanswered() < ahead) {
      const double call_s = answered == 0 ? message_s : scoring.inference_s / static_cast<double>(answered);
      const auto in_time = static_cast<std::size_t>(message_s / std::max(call_s, 1e-7));
      const std::size_t count = std::clamp<std::size_t>(std::min(in_time, most), 1, calls - asked);
      worker.post_many(feed.calls(asked, count), count, scoring.card.output());
      asked += count;
      continue;
    }
    const auto reply = worker.collect_one();
    scoring.inference_s += reply.body.seconds;
    answered += static_cast<std::size_t>(reply.body.calls);
    try {
      scoring.card.add(reply.tensors.at(0));
    } catch (const Error& error) {
      throw worker.fault(Status::failed, "check", error.what());
    }
    if (watch.seconds() < reported_s + 2) continue;
    reported_s = watch.seconds();
    worker.progress().detail(fmt::format("scored {} of {}", format_count(std::min(samples, answered * batch)),
                                         count_of(samples, "sample")));
  }
  if (!scoring.card.is_complete())
    throw worker.fault(Status::failed, "check",
                       "the output that is scored does not have an answer for each sample");
  scoring.wall_s = watch.seconds();
  return scoring;
}

}  // namespace bakeoff
