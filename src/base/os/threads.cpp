#include "base/os/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>
#include <vector>

namespace bakeoff {

void share_out(std::size_t pieces, std::size_t threads,
               const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> faults(pieces);
  const auto take_pieces = [&](std::size_t thread) {
    for (std::size_t piece = next++; piece < pieces; piece = next++) {
      try {
        work(piece, thread);
      } catch (...) {
        faults[piece] = std::current_exception();
        next = pieces;
      }
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < std::min(threads, pieces); ++thread)
      others.emplace_back(take_pieces, thread);
    take_pieces(0);
  }
  for (const auto& fault : faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

std::future<void> ParkedThread::post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  task_ = std::packaged_task<void()>(std::move(task));
  posted_.notify_one();
  return task_.get_future();
}

void ParkedThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return task_.valid(); })) std::exchange(task_, {})();
}

}  // namespace bakeoff
