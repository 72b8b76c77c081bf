// CPUs that have idled through a rival's slice can stay slow for tens of milliseconds, as when a hypervisor
// or a governor has to notice that they are busy again. That would count against the racers with more
// threads.
#pragma once

#include "pipeline/race/racer.hpp"

namespace bakeoff {

class LeadIns {
 public:
  /// Finds out whether CPUs wake slowly, if some of the launched racers keep more of them busy than others.
  /// That takes about a second, once for each workload and backend, and is left out if `limit_s` is short.
  void measure(Context& context, const std::vector<Racer*>& racers, double limit_s);

  bool are_needed() const { return are_needed_; }
  /// Returns how long the racer must work before the slice that it is about to have.
  double before_slice_of(const Racer& racer);
  /// Where lead-ins are needed, rounds go from the narrowest racer to the widest and back in turn, so that
  /// two of them share each lead-in.
  std::vector<std::size_t> arranged(std::vector<std::size_t> order, const std::vector<Racer*>& racers,
                                    std::size_t round) const;

 private:
  bool are_needed_ = false;
  double awake_cpus_ = 0;  ///< The last slice kept this many busy.
};

}  // namespace bakeoff
