#include "base/os/threads.hpp"

#include <algorithm>
#include <atomic>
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

ParkedThread::~ParkedThread() {
  {
    const std::scoped_lock lock(mutex_);
    is_dismissed_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ParkedThread::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    task_ = std::move(task);
  }
  changed_.notify_all();
}

void ParkedThread::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !task_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ParkedThread::serve() {
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return task_ || is_dismissed_; });
    if (!task_) return;
    lock.unlock();
    try {
      task_();
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    task_ = nullptr;
  }
}

}  // namespace bakeoff
