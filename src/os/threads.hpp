// Spreads independent pieces of work over threads that end with it.
#pragma once

#include <cstddef>
#include <functional>

namespace bakeoff {

/// Calls `work(piece, thread)` once for each piece, on at most `threads` of which the caller is number 0.
/// After an exception no further piece begins, and that of the earliest piece is thrown.
void share_out(std::size_t pieces, std::size_t threads,
               const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace bakeoff
