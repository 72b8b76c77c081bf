// These threads end with their work or with their owner.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace bakeoff {

/// Calls `work(piece, thread)` once for each piece, on at most `threads` of which the caller is number 0.
/// After an exception no further piece begins, and that of the earliest piece is thrown.
void share_out(std::size_t pieces, std::size_t threads,
               const std::function<void(std::size_t, std::size_t)>& work);

/// Runs one task at a time, and sleeps between them.
class ParkedThread {
 public:
  /// Finishes its task first.
  ~ParkedThread();

  /// The one before must have been waited for.
  void post(std::function<void()> task);
  /// Throws what the task threw.
  void wait();

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> task_;
  std::exception_ptr failure_;
  bool is_dismissed_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace bakeoff
