#include "pipeline/context/connection.hpp"

#include <csignal>

#include "base/core/text.hpp"
#include "pipeline/context/fault.hpp"

namespace bakeoff {
namespace {

class WorkerProcess final : public WorkerConnection {
 public:
  WorkerProcess(Supervisor& supervisor, const Command& command)
      : supervisor_(supervisor), log_(command.log), process_(supervisor, command) {}

  void send(const Request& request, const Tensors& tensors, double limit_s) override {
    ++unanswered_;
    process_.resume();
    within(limit_s, [&](const Stream& stream) { bakeoff::send(stream, request, tensors); });
  }

  Message<Reply> receive(double limit_s) override {
    Message<Reply> reply;
    within(limit_s, [&](const Stream& stream) {
      reply = receive_reply(stream, supervisor_.memory_limit.bytes / output_copies);
    });
    if (--unanswered_ == 0) process_.stop();
    return reply;
  }

 private:
  void within(double limit_s, const std::function<void(const Stream&)>& transfer) {
    const Deadline deadline(supervisor_, limit_s);
    const auto wait = [&](short events) {
      // A grandchild can keep the socket open after the worker has died.
      if (process_.exit()) throw StreamClosed{};
      if (deadline.remaining_s() <= 0) throw Fault{Status::timeout};
      supervisor_.wait(process_.socket(), events, deadline.remaining_s());
    };
    try {
      transfer({process_.socket(), wait});
    } catch (const StreamClosed&) {
      const auto exit = process_.wait(5);
      throw Fault{Status::crashed, "",
                  "the worker " + (exit ? describe_end(*exit, log_) : "closed its socket")};
    } catch (const std::exception& error) {
      throw Fault{Status::failed, "", error.what()};
    }
  }

  Supervisor& supervisor_;
  fs::path log_;
  Process process_;
  std::size_t unanswered_ = 0;
};

}  // namespace

std::unique_ptr<WorkerConnection> start_worker_process(Supervisor& supervisor, const Command& command) {
  return std::make_unique<WorkerProcess>(supervisor, command);
}

std::string describe_end(const Exit& exit, const fs::path& log) {
  // A fault or a kill comes without last words, and whatever was printed before would mislead.
  if (exit.signal != 0 && exit.signal != SIGABRT) return exit.describe();
  const std::string tail = read_tail(log, 2000);
  const std::string last_line = one_line(split(trim(tail), '\n').back(), 200);
  return last_line.empty() ? exit.describe() : exit.describe() + ": " + last_line;
}

}  // namespace bakeoff
