// The driver reaches a worker only through this interface, so that tests can answer from memory.
#pragma once

#include <functional>
#include <memory>

#include "base/os/process.hpp"
#include "worker/protocol/protocol.hpp"

namespace bakeoff {

/// Both methods wait for at most `limit_s`. They throw a Fault, without its stage and log, if the worker dies
/// or does not answer in time. Destroying the connection ends the worker.
class WorkerConnection {
 public:
  virtual ~WorkerConnection() = default;
  virtual void send(const Request& request, const Tensors& tensors, double limit_s) = 0;
  /// Returns the reply to the oldest request that has had none.
  virtual Message<Reply> receive(double limit_s) = 0;
};

using StartWorker = std::function<std::unique_ptr<WorkerConnection>(Supervisor&, const Command&)>;

/// The process is stopped whenever it has no request to answer.
std::unique_ptr<WorkerConnection> start_worker_process(Supervisor& supervisor, const Command& command);

/// Says how a child process ended, with the last line of its log, which often says why.
std::string describe_end(const Exit& exit, const fs::path& log);

}  // namespace bakeoff
