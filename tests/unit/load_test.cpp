// A busy machine must widen an interval, and never move it off the truth.
#include "record_fixture.hpp"
#include "results/report/differences.hpp"
#include "results/report/terminal.hpp"
#include "worker/timing/preemption.hpp"

namespace bakeoff {
namespace {

/// The second row's calls take `factor` times their own time, since they wait for a CPU.
Record raced_under_load(double work, double factor, double other_load_cpus = 1.5) {
  Row stretched = timed_row("long", 1e-3 * work * factor, 0, 4, 1);
  for (Slice& slice : stretched.slices) slice.preempted_share = 1 - 1 / factor;
  Record record = concluded({timed_row("short", 1e-3), stretched});
  record.conditions.other_load_cpus = other_load_cpus;
  conclude(record);
  return record;
}

TEST(UnderLoad, TenTimesTheWorkIsNotReportedAs128Times) {
  const Record record = raced_under_load(10, 12.8);
  EXPECT_LT(record.results[1].ratio->low, 10);
  EXPECT_EQ(record.results[1].rank, Rank::slower);
  const std::string report = render_terminal(record, {.columns = SIZE_MAX});
  EXPECT_THAT(report, HasSubstr("at least 9."));
  EXPECT_THAT(report, testing::Not(HasSubstr("128×")));
  EXPECT_THAT(report, testing::Not(HasSubstr("128.00×")));
}

TEST(UnderLoad, ARowIsNotSlowerForTimeThatOthersTookFromIt) {
  const Record record = raced_under_load(0.9, 4);
  EXPECT_LT(record.results[1].ratio->low, 0.9);
  EXPECT_EQ(record.results[1].rank, Rank::unresolved);
}

TEST(UnderLoad, AClearLoserIsSlowerThoughTheWinnerIsPreemptedInSomeRounds) {
  Record record = raced_under_load(3, 4);
  for (Slice& slice : record.results[0].slices) {
    if (slice.round % 4 != 0) continue;
    slice.samples_ns = {4'000'000};
    slice.preempted_share = 0.75;
  }
  conclude(record);
  EXPECT_EQ(record.results[1].rank, Rank::slower);
}

TEST(UnderLoad, BurstsThatSpareEnoughRoundsWidenNothing) {
  Record record = raced_under_load(1, 1);
  for (Slice& slice : record.results[1].slices) slice.preempted_share = slice.round < 10 ? 0.5 : 0;
  conclude(record);
  EXPECT_LT(record.results[1].ratio->high, 1.03);
}

TEST(UnderLoad, WaitsOnAQuietMachineAreTheRowsOwnCost) {
  EXPECT_GT(raced_under_load(1, 2, 0).results[1].ratio->low, 1.9);
}

TEST(UnderLoad, TheShareThatWasLostFollowsFromTheKernelsCounts) {
  // One thread gets a third of a CPU, and then two threads get half of one each.
  EXPECT_NEAR((Turn{0.09, 0.03, 0.06}.lost_share(0.03, 0.01)), 2.0 / 3, 1e-9);
  EXPECT_NEAR((Turn{0.09, 0.09, 0.09}.lost_share(0.03, 0.03)), 0.5, 1e-9);
  // The waits fell before the timed calls.
  EXPECT_NEAR((Turn{0.02, 0.01, 0.01}.lost_share(0.005, 0.005)), 0, 1e-9);
  // A call sleeps, and waits a little when it wakes.
  EXPECT_NEAR((Turn{0.04, 0.0001, 0.002}.lost_share(0.02, 0.00005)), 0.1, 1e-9);
}

TEST(UnderLoad, WhatWasNotReadIsUnknownAndNeverNo) {
  using Trait = Traits::value_type;
  Record record;
  EXPECT_THAT(run_traits(record),
              testing::IsSupersetOf({Trait("Throttled", "unknown"), Trait("Other load", "unknown")}));
  record.conditions = {.other_load_cpus = 0, .board_throttle_flags = 0};
  EXPECT_THAT(run_traits(record),
              testing::IsSupersetOf({Trait("Throttled", "no"), Trait("Other load", "no")}));
}

}  // namespace
}  // namespace bakeoff
