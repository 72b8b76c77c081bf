// This is the driver's handle on one worker. Whatever goes wrong in the worker is thrown as a Fault.
#pragma once

#include <deque>

#include "pipeline/plan/candidate.hpp"

namespace bakeoff {

class Worker {
 public:
  /// Starts the worker and asks it to open the adapter. Each request may take `timeout_s`. Its output is
  /// appended to `log`, which is a new file by default.
  Worker(Context& context, const Candidate& candidate, double timeout_s, const fs::path& log = {});

  /// Sends a request without waiting for the reply, so that several workers can load side by side.
  void post(const std::string& stage, const Request& request, const Tensors& tensors = {});
  /// Waits for every posted request, and returns the last reply.
  Message<Reply> collect();
  /// The count is not 0 after a Fault that the worker did not survive.
  std::size_t unanswered() const { return pending_.size(); }
  Message<Reply> ask(const std::string& stage, const Request& request, const Tensors& tensors = {});

  // The following take and give tensors in the order and the types of the run's first source.
  Message<Reply> answer(Tensors inputs, bool keep);
  /// The request's sources are the first source's outputs. Returns the names of a call's stages.
  std::vector<std::string> use_head(HeadRequest request);
  /// Without `inputs`, the slice runs on those that were kept.
  Reply slice(const SliceRequest& request, Tensors inputs);
  /// The length of the slice does not count towards the timeout.
  Reply slice(const TrafficRequest& request);
  /// The first posts an AnswerManyRequest, and the second waits for the oldest of those.
  void post_many(Tensors joined, std::size_t calls, std::size_t output);
  Message<Reply> collect_many(std::size_t output);
  /// The reply also has the adapter's facts as they are by now.
  Message<Reply> last_outputs(std::size_t lane);

  Message<Reply> append(const std::string& stage, const TokensRequest& request,
                        std::span<const std::int64_t> tokens);

  void shorten_timeout(double seconds) { timeout_s_ = std::min(timeout_s_, seconds); }
  /// Returns whether its source keeps channels at the other end than the first source.
  bool moves_channels() const { return !wiring_.moves.empty(); }
  std::uint64_t peak_bytes() const { return peak_bytes_; }
  Context& context() const { return context_; }
  /// The fault names a copy of the worker's log.
  Fault fault(Status status, const std::string& stage, const std::string& reason) const;

 private:
  Message<Reply> collect_one(double allowance_s = 0);
  Tensors as_it_takes(Tensors inputs) const;
  Message<Reply> as_judged(Message<Reply> reply) const;
  [[noreturn]] void fail(const Fault& cause) const;

  Context& context_;
  double timeout_s_;
  Wiring wiring_;
  fs::path log_;
  std::unique_ptr<WorkerConnection> connection_;
  std::deque<std::string> pending_;  ///< These are the stages of the unanswered requests.
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace bakeoff
