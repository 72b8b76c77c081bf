// Builds and checks the trials of the search for layers to keep in float.
#pragma once

#include "engine/exam.hpp"
#include "engine/job.hpp"

namespace bakeoff {

class WayOutSearch {
 public:
  /// `samples` are all that the search will see. Throws Fault if the reference gives no answers.
  WayOutSearch(Job& job, Candidate reference, Given samples);
  WayOutSearch(const WayOutSearch&) = delete;
  WayOutSearch& operator=(const WayOutSearch&) = delete;

  /// `route` is the one that made the candidate, whose last step lowered it.
  WayOut search(Candidate candidate, const Route& route);

 private:
  /// Nothing for one that could not be built or run.
  std::vector<std::optional<Agreement>> attempt(const Candidate& candidate, const Paper& paper,
                                                std::span<const std::vector<std::string>> kept);

  Job& job_;
  Given samples_, few_;  ///< The few rank the layers.
  Feed feed_, few_feed_;
  Paper paper_, few_paper_;
};

}  // namespace bakeoff
