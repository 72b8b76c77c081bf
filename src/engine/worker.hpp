// The driver's handle on one worker process. Whatever goes wrong in it is thrown as a Fault.
#pragma once

#include <deque>

#include "engine/plan.hpp"

namespace bakeoff {

/// What launching a worker takes besides its candidate.
struct Launcher {
  Context& context;

  double timeout_s;  ///< For any one request.
};

class Worker {
 public:
  /// Starts the process and asks it to open the adapter. `log` is appended to.
  Worker(const Launcher& launcher, const Candidate& candidate, const fs::path& log);

  /// Sends a request without waiting for the reply, so that several workers can load side by side.
  void post(const std::string& stage, const Request& request, const Tensors& tensors = {});
  /// Waits for every posted request, stops the process, and returns the last reply.
  Message<Reply> collect();
  /// Waits for the oldest, and stops the process if that was the last.
  Message<Reply> collect_one();
  std::size_t unanswered() const { return pending_.size(); }
  Message<Reply> ask(const std::string& stage, const Request& request, const Tensors& tensors = {});

  /// These take and give tensors in the order of the run's first source.
  Message<Reply> answer(Tensors inputs, bool keep);
  /// Without `inputs`, on kept ones.
  Reply slice(const SliceRequest& request, Tensors inputs);
  /// Its length does not count towards the time limit.
  Reply slice(const TrafficRequest& request);
  /// Posts an AnswerManyRequest.
  void post_many(Tensors joined, std::size_t calls, std::size_t output);
  /// Comes with the adapter's facts as they are by now.
  Message<Reply> last_outputs(std::size_t lane);

  std::uint64_t peak_bytes() const { return peak_bytes_; }
  Progress& progress() const { return launcher_.context.progress; }
  /// With a copy of the worker's log.
  Fault fault(Status status, const std::string& stage, const std::string& reason) const;

 private:
  Tensors as_it_takes(Tensors inputs) const;
  void wait(short events);
  /// Runs a read or a write, and turns whatever goes wrong into a Fault.
  template <typename Action>
  void guarded(Action action);
  [[noreturn]] void fail(Status status, const std::string& reason);

  Launcher launcher_;
  Wiring wiring_;
  std::vector<ChannelMove> moves_;
  fs::path log_;
  Process process_;
  Stream stream_;
  Deadline deadline_;
  double allowance_s_ = 0;
  std::deque<std::string> pending_;  ///< The stages of the unanswered requests.
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace bakeoff
