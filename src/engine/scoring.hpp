// Has a worker answer every labelled sample, many calls to a message.
#pragma once

#include "check/accuracy.hpp"
#include "data/feed.hpp"
#include "engine/worker.hpp"

namespace bakeoff {

struct Scoring {
  Scorecard card;
  double wall_s = 0;
  double inference_s = 0;
};

/// `outputs` are the reference's for any one call. Throws InputError if the labels do not fit them, and
/// Fault.
Scoring score(Worker& worker, const Feed& feed, const Tensors& outputs);

}  // namespace bakeoff
