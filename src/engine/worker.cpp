#include "engine/worker.hpp"

#include <algorithm>

#include "bakeoff/adapter.h"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/self.hpp"

namespace bakeoff {
namespace {

Command command_for(const Launcher& launcher, const Candidate& candidate, const fs::path& log) {
  Command command{{launcher.context.home / "bin/bakeoff-worker"}, launcher.context.environment, log};
  if (candidate.is_hosted_in_python()) command.arguments = candidate.backend->python->launch("host");
  return command;
}

/// A count that does not fit is left for the agreement check to report.
Tensors reordered(Tensors tensors, const std::vector<std::size_t>& order) {
  if (order.size() != tensors.size() || std::ranges::is_sorted(order)) return tensors;
  Tensors result;
  for (const std::size_t index : order) result.push_back(tensors[index]);
  return result;
}

}  // namespace

Worker::Worker(const Launcher& launcher, const Candidate& candidate, const fs::path& log)
    : launcher_(launcher),
      wiring_(candidate.source->wiring),
      moves_(candidate.moves),
      log_(log),
      process_(launcher.context.supervisor, command_for(launcher, candidate, log)),
      stream_(process_.socket(), [this](short events) { wait(events); }),
      deadline_(launcher.context.supervisor, launcher.timeout_s) {
  post("start", OpenRequest{candidate.adapter, candidate.backend->runtime});
}

void Worker::wait(short events) {
  // A grandchild can keep the socket open after the worker has died.
  if (process_.exit()) throw StreamClosed{};
  if (deadline_.remaining_s() <= 0) {
    fail(Status::timeout, fmt::format("no answer within {}; raise --timeout if it is only slow",
                                      format_seconds(launcher_.timeout_s)));
  }
  launcher_.context.supervisor.wait(process_.socket(), events, deadline_.remaining_s());
}

Fault Worker::fault(Status status, const std::string& stage, const std::string& reason) const {
  return {status, stage, abridged(reason, max_reason_bytes), launcher_.context.keep_log(log_, reason)};
}

void Worker::fail(Status status, const std::string& reason) { throw fault(status, pending_.front(), reason); }

template <typename Action>
void Worker::guarded(Action action) {
  deadline_ = Deadline(launcher_.context.supervisor, launcher_.timeout_s + allowance_s_);
  try {
    action();
  } catch (const StreamClosed&) {
    const auto exit = process_.wait(5);
    fail(Status::crashed, "the worker " + (exit ? describe_end(*exit, log_) : "closed its socket"));
  } catch (const std::exception& error) {
    fail(Status::failed, error.what());
  }
}

void Worker::post(const std::string& stage, const Request& request, const Tensors& tensors) {
  pending_.push_back(stage);
  process_.resume();
  guarded([&] { send(stream_, request, tensors); });
}

Message<Reply> Worker::collect_one() {
  Message<Reply> reply;
  guarded([&] { reply = receive_reply(stream_); });
  peak_bytes_ = std::max(peak_bytes_, reply.body.peak_bytes);
  switch (reply.body.status) {
    case BAKEOFF_OK: break;
    case BAKEOFF_UNSUPPORTED: fail(Status::unsupported, reply.body.error);
    case BAKEOFF_UNAVAILABLE: fail(Status::unavailable, reply.body.error);
    default: fail(Status::failed, reply.body.error);
  }
  pending_.pop_front();
  if (pending_.empty()) process_.stop();
  return reply;
}

Message<Reply> Worker::collect() {
  Message<Reply> reply;
  while (!pending_.empty()) reply = collect_one();
  return reply;
}

Message<Reply> Worker::ask(const std::string& stage, const Request& request, const Tensors& tensors) {
  launcher_.context.supervisor.take_signals();
  post(stage, request, tensors);
  return collect();
}

Tensors Worker::as_it_takes(Tensors inputs) const {
  inputs = reordered(std::move(inputs), wiring_.inputs);
  for (std::size_t i = 0; i < moves_.size(); ++i) {
    // Given a photo's path, the worker lays the pixels out itself.
    if (inputs[i].dtype != DType::string) inputs[i] = moved(std::move(inputs[i]), moves_[i]);
  }
  return inputs;
}

void Worker::post_many(Tensors joined, std::size_t calls, std::size_t output) {
  launcher_.context.supervisor.take_signals();
  post("check", AnswerManyRequest{calls, output < wiring_.outputs.size() ? wiring_.outputs[output] : output},
       as_it_takes(std::move(joined)));
}

Message<Reply> Worker::answer(Tensors inputs, bool keep) {
  auto reply = ask("check", AnswerRequest{keep}, as_it_takes(std::move(inputs)));
  reply.tensors = reordered(std::move(reply.tensors), wiring_.outputs);
  return reply;
}

Reply Worker::slice(const SliceRequest& request, Tensors inputs) {
  if (!inputs.empty()) inputs = as_it_takes(std::move(inputs));
  return ask("race", request, inputs).body;
}

Reply Worker::slice(const TrafficRequest& request) {
  allowance_s_ = request.lead_s + request.window_s + (request.rate > 0 ? 20 / request.rate : 0);
  Reply reply = ask("race", request).body;
  allowance_s_ = 0;
  return reply;
}

Message<Reply> Worker::last_outputs(std::size_t lane) {
  auto reply = ask("recheck", LastOutputsRequest{lane});
  reply.tensors = reordered(std::move(reply.tensors), wiring_.outputs);
  return reply;
}

}  // namespace bakeoff
