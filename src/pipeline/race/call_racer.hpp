// A CallRacer races a model or a function whose calls stand each by itself.
#pragma once

#include "pipeline/judge/answer_checker.hpp"
#include "pipeline/race/racer.hpp"

namespace bakeoff {

class CallRacer final : public Racer {
 public:
  using Racer::Racer;

  std::optional<RateTrial> try_rate(double rate, std::uint64_t seed, double limit_s) override;

 private:
  double check_first() override;
  void check_again() override;
  void check_last() override;
  Agreement agreement() override;
  Slice begin_slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) override;

  void warm_up(bool is_first);
  void check_placements();
  Slice timed_slice(const SliceRequest& request);
  Slice traffic_slice(const Scenario& scenario, std::uint64_t seed, double lead_in_s = 0);
  Slice device_slice(SliceRequest request);

  AnswerChecker checker_{workload_.checks, candidate_};
  std::size_t last_timed_ = 0;
};

}  // namespace bakeoff
