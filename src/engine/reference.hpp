// The answers that candidates must agree with.
#pragma once

#include "data/feed.hpp"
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
  explicit Oracle(const Launcher& launcher) : launcher_(launcher) {}

  /// Throws Fault.
  Reference consult(const Candidate& candidate, const Feed& feed, const AnswerCheck& check, double cap_s);

 private:
  Launcher launcher_;
  std::optional<Worker> worker_;
};

}  // namespace bakeoff
