// A QueryRacer races a language model. Its slice is one whole query, which it takes in short turns.
#pragma once

#include "pipeline/judge/query_checker.hpp"
#include "pipeline/race/racer.hpp"

namespace bakeoff {

class QueryRacer final : public Racer {
 public:
  using Racer::Racer;

  bool continue_slice(std::optional<Slice>& slice, int cpu) override;

 private:
  double check_first() override;
  void check_again() override;
  void check_last() override;
  Agreement agreement() override { return checker_.result(); }
  Slice begin_slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) override;

  void warm_up();
  /// Takes the first turn of a query, or all of them.
  Slice ask_query(std::uint64_t number, int cpu, bool is_whole);
  void take_turn(Slice& slice, int cpu);

  QueryChecker checker_{workload_.checks, candidate_};
  TokenQuery query_;
  std::size_t given_ = 0;  ///< The worker has had this many of the query's tokens.
};

}  // namespace bakeoff
