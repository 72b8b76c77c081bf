// The reference gives the answers that candidates must agree with.
#pragma once

#include "pipeline/judge/check_plan.hpp"
#include "pipeline/launch/launcher.hpp"

namespace bakeoff {

/// Has a loaded worker answer the feed's calls, every labelled sample, and then the first call again to see
/// whether it agrees with itself. Its first answer settles the tasks. Throws Fault.
Reference take_answers(Worker& worker, const CheckPlan& checks, const Feed& feed, const AnswerBudget& budget);

/// Makes the user's expected outputs the reference.
Reference expected_answers(const CheckPlan& checks, Scratch& scratch);

/// Completes a reference whose outputs and answers another machine has sent.
void adopt_answers(Reference& reference, const CheckPlan& checks);

/// It runs the reference in one process for all workloads, since starting that can take seconds. It remembers
/// its latest answers by the address of their samples, which must therefore outlive it.
class ReferenceRunner {
 public:
  /// Tries each of the built candidate's routes, and throws the first Fault if none works.
  std::shared_ptr<const Reference> answers(const Launcher& launcher, Candidate& candidate,
                                           const CheckPlan& checks);
  void end_worker() { worker_.reset(); }

 private:
  struct Remembered {
    std::tuple<const Given*, std::size_t, std::size_t> question;
    std::size_t task_samples = 0;
    std::uint64_t bytes = 0;
    std::shared_ptr<const Reference> reference;
  };

  std::optional<Worker> worker_;
  std::deque<Remembered> remembered_;
  std::uint64_t remembered_bytes_ = 0;
};

}  // namespace bakeoff
