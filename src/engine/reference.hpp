// The answers that candidates must agree with.
#pragma once

#include "check/gate.hpp"
#include "engine/prepare.hpp"
#include "engine/scoring.hpp"

namespace bakeoff {

/// Slices rotate through this many of a workload's calls, so the reference always answers them.
inline constexpr std::size_t timed_calls = 4;

struct Reference {
  std::string name;
  std::vector<Tensors> answers;  ///< To the feed's first calls.
  Doubt doubt;
  std::optional<Scorecard> card;  ///< With labels.
};

/// How many of a feed's calls the reference answers: at least these, and more while there is time.
struct Ration {
  std::size_t least_calls = timed_calls;
  double cap_s = 0;
};

/// Has a loaded worker answer the feed's calls, then the first call again to see whether it agrees with
/// itself, then every labelled sample. `check` is a fresh one. Throws Fault, and InputError for labels that
/// do not fit the model.
Reference take_answers(Worker& worker, const Feed& feed, AnswerCheck check, const Ration& ration);

/// Runs the reference backend in one process for all workloads, since starting it can take seconds.
class Oracle {
 public:
  Oracle(const Launcher& launcher, const Preparer& preparer) : launcher_(launcher), preparer_(preparer) {}

  /// Tries each of the candidate's routes, and throws the first Fault if none works.
  Reference consult(Candidate& candidate, const Feed& feed, const AnswerCheck& check, const Ration& ration);

 private:
  Launcher launcher_;
  Preparer preparer_;
  std::optional<Worker> worker_;
};

}  // namespace bakeoff
