// Lanes load a model once for each call that may be under way at a time.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "base/os/threads.hpp"
#include "worker/timing/model.hpp"

namespace bakeoff {

/// Lane 0 is the caller's thread. Each further one has its own, which alone ever touches its model, since
/// runtimes keep state by thread.
class Lanes {
 public:
  using Task = std::function<void(LoadedModel&, std::size_t)>;

  Lanes(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request,
        std::unique_ptr<Pipeline> pipeline);

  std::size_t size() const { return others_.size() + 1; }
  LoadedModel& first() { return first_; }
  void on(std::size_t lane, const Task& task);
  /// Runs the task on all lanes at once, waits for all, and then throws what the earliest lane threw.
  void on_each(const Task& task);

 private:
  struct Lane {
    ~Lane() {
      thread.post([this] { model.reset(); });
    }
    std::optional<LoadedModel> model;
    ParkedThread thread;
  };

  LoadedModel first_;
  std::deque<Lane> others_;
};

}  // namespace bakeoff
