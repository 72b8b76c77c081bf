// The answers that candidates must agree with.
#pragma once

#include "data/feed.hpp"
#include "engine/prepare.hpp"
#include "engine/worker.hpp"

namespace bakeoff {

/// Slices rotate through this many of a workload's calls, so the reference always answers them.
inline constexpr std::size_t timed_calls = 4;

struct Reference {
  std::string name;
  std::vector<Tensors> answers;  ///< To the feed's first calls.
  Doubt doubt;
};

/// Has a loaded worker answer the feed's calls for about `cap_s`, then the first call again to see whether it
/// agrees with itself. `check` is a fresh one. Throws Fault.
Reference take_answers(Worker& worker, const Feed& feed, AnswerCheck check, double cap_s);

/// Runs the reference backend in one process for all workloads, since starting it can take seconds.
class Oracle {
 public:
  Oracle(const Launcher& launcher, const Preparer& preparer) : launcher_(launcher), preparer_(preparer) {}

  /// Tries each of the candidate's routes, and throws the first Fault if none works.
  Reference consult(Candidate& candidate, const Feed& feed, const AnswerCheck& check, double cap_s);

 private:
  Launcher launcher_;
  Preparer preparer_;
  std::optional<Worker> worker_;
};

}  // namespace bakeoff
