#include "os/threads.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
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

}  // namespace bakeoff
