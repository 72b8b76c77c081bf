// A StateCarrier gives one model a feed's calls, each with the state that this model's last call left.
#pragma once

#include "inputs/workload/feed.hpp"

namespace bakeoff {

/// Without state, the calls are those of the feed.
class StateCarrier {
 public:
  explicit StateCarrier(Feed feed) : feed_(feed) {}

  /// The outputs of the call before it must be the last that were taken.
  Tensors call(std::size_t index) const;
  /// Throws Fault if an output cannot be its input's next value.
  void take(const Tensors& inputs, const Tensors& outputs);

 private:
  Feed feed_;
  Tensors states_;
};

}  // namespace bakeoff
