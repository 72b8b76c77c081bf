// These threads end with their work or with their owner.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace bakeoff {

/// Calls `work(piece, thread)` once for each piece, on at most `threads` of which the caller is number 0.
/// After an exception no further piece begins, and that of the earliest piece is thrown.
void share_out(std::size_t pieces, std::size_t threads,
               const std::function<void(std::size_t, std::size_t)>& work);

/// Runs one task at a time, and sleeps between them. It finishes its task before it ends.
class ParkedThread {
 public:
  /// The one before must have been waited for.
  std::future<void> post(std::function<void()> task);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::packaged_task<void()> task_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace bakeoff
