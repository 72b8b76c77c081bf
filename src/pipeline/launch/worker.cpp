#include "pipeline/launch/worker.hpp"

#include <algorithm>

#include "bakeoff/adapter.h"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// A count that does not fit is left for the agreement check to report.
Tensors reordered(Tensors tensors, const std::vector<std::size_t>& order) {
  if (order.size() != tensors.size() || std::ranges::is_sorted(order)) return tensors;
  Tensors result;
  for (const std::size_t index : order) result.push_back(std::move(tensors[index]));
  return result;
}

}  // namespace

Worker::Worker(Context& context, const Candidate& candidate, double timeout_s, const fs::path& log)
    : context_(context),
      timeout_s_(timeout_s),
      wiring_(candidate.wiring),
      log_(log.empty() ? context.scratch.fresh("-" + candidate.row.backend + ".log") : log) {
  Command command{{context.home / "bin/bakeoff-worker"}, context.environment, log_};
  if (candidate.is_hosted_in_python()) command.arguments = candidate.backend->python->launch("host");
  connection_ = context.start_worker(context.supervisor, command);
  post("start", OpenRequest{candidate.adapter, candidate.backend->runtime});
}

Fault Worker::fault(Status status, const std::string& stage, const std::string& reason) const {
  return {status, stage, abridged(reason, max_reason_bytes), context_.keep_log(log_, reason)};
}

void Worker::fail(const Fault& cause) const {
  throw fault(cause.status, pending_.front(),
              cause.status != Status::timeout
                  ? cause.reason
                  : fmt::format("no answer within {}; raise --timeout if it is only slow",
                                format_seconds(timeout_s_)));
}

void Worker::post(const std::string& stage, const Request& request, const Tensors& tensors) {
  context_.supervisor.take_signals();
  pending_.push_back(stage);
  try {
    connection_->send(request, tensors, timeout_s_);
  } catch (const Fault& cause) {
    fail(cause);
  }
}

Message<Reply> Worker::collect_one(double allowance_s) {
  Message<Reply> reply;
  try {
    reply = connection_->receive(timeout_s_ + allowance_s);
  } catch (const Fault& cause) {
    fail(cause);
  }
  peak_bytes_ = std::max(peak_bytes_, reply.body.peak_bytes);
  const std::string stage = std::move(pending_.front());
  pending_.pop_front();
  switch (reply.body.status) {
    case BAKEOFF_OK: return reply;
    case BAKEOFF_UNSUPPORTED: throw fault(Status::unsupported, stage, reply.body.error);
    case BAKEOFF_UNAVAILABLE: throw fault(Status::unavailable, stage, reply.body.error);
    default: throw fault(Status::failed, stage, reply.body.error);
  }
}

Message<Reply> Worker::collect() {
  Message<Reply> reply;
  while (!pending_.empty()) reply = collect_one();
  return reply;
}

Message<Reply> Worker::ask(const std::string& stage, const Request& request, const Tensors& tensors) {
  post(stage, request, tensors);
  return collect();
}

Tensors Worker::as_it_takes(Tensors inputs) const {
  inputs = reordered(std::move(inputs), wiring_.inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = wiring_.input_as_taken(i, std::move(inputs[i]));
  return inputs;
}

Message<Reply> Worker::as_judged(Message<Reply> reply) const {
  reply.tensors = reordered(std::move(reply.tensors), wiring_.outputs);
  for (std::size_t i = 0; i < reply.tensors.size(); ++i)
    reply.tensors[i] = wiring_.output_as_judged(i, std::move(reply.tensors[i]));
  return reply;
}

Message<Reply> Worker::collect_many(std::size_t output) {
  Message<Reply> reply = collect_one();
  reply.tensors.at(0) = wiring_.output_as_judged(output, std::move(reply.tensors.at(0)));
  return reply;
}

void Worker::post_many(Tensors joined, std::size_t calls, std::size_t output) {
  post("check", AnswerManyRequest{calls, output < wiring_.outputs.size() ? wiring_.outputs[output] : output},
       as_it_takes(std::move(joined)));
}

Message<Reply> Worker::answer(Tensors inputs, bool keep) {
  return as_judged(ask("check", AnswerRequest{keep}, as_it_takes(std::move(inputs))));
}

std::vector<std::string> Worker::use_head(HeadRequest request) {
  for (std::size_t index = 0; index < std::min(request.sources.size(), wiring_.outputs.size()); ++index) {
    HeadSource& source = request.sources[index];
    source.output = wiring_.outputs[index];
    if (const auto& recoding = wiring_.output_recodings[index]) {
      const Quantisation own = recoding->from.value_or(Quantisation{});
      source = {source.output, own.scale, own.zero_point};
    }
  }
  return ask("check", request).body.stage_names;
}

Reply Worker::slice(const SliceRequest& request, Tensors inputs) {
  return ask("race", request, as_it_takes(std::move(inputs))).body;
}

Reply Worker::slice(const TrafficRequest& request) {
  post("race", request);
  return collect_one(request.lead_s + request.window_s + (request.rate > 0 ? 20 / request.rate : 0)).body;
}

Message<Reply> Worker::append(const std::string& stage, const TokensRequest& request,
                              std::span<const std::int64_t> tokens) {
  const auto bytes = std::as_bytes(tokens);
  return ask(stage, request, {{DType::int64, {std::ssize(tokens)}, {bytes.begin(), bytes.end()}}});
}

Message<Reply> Worker::last_outputs(std::size_t lane) {
  return as_judged(ask("recheck", LastOutputsRequest{lane}));
}

}  // namespace bakeoff
