#include "results/decide/ci_gate.hpp"

#include "record_fixture.hpp"

namespace bakeoff {
namespace {

GateVerdict gate_on(Row changed, GateLimits limits = {.slowdown = 0.05}, bool interrupted = false) {
  Record record = concluded({timed_row("old", 1e-3), std::move(changed)});
  record.method.gate = limits;
  record.interrupted = interrupted;
  return judge_gate(record);
}

TEST(Regression, OnlyAnIntervalThatIsWhollyWithinTheLimitPasses) {
  EXPECT_EQ(gate_on(timed_row("new", 1e-3)).result, GateResult::passes);
  EXPECT_EQ(gate_on(timed_row("new", 1.2e-3)).result, GateResult::fails);

  // One generation gives an interval of exp(±0.06) or wider.
  const GateVerdict open = gate_on(timed_row("new", 1.04e-3, 0, 1));
  EXPECT_EQ(open.result, GateResult::inconclusive);
  EXPECT_THAT(open.sentences.back(), HasSubstr("would pass --max-slowdown 1"));
}

TEST(Regression, AnInterruptedRunNeverPasses) {
  EXPECT_EQ(gate_on(timed_row("new", 1e-3), {.slowdown = 0.05}, true).result, GateResult::inconclusive);
}

TEST(Regression, ARowWhoseBaselineIsUnsupportedIsNotPassedOverInSilence) {
  std::vector rows{timed_row("old", 1e-3), timed_row("new", 1e-3), timed_row("old", 1e-3, 1, 0),
                   timed_row("new", 9e-3, 1)};
  rows[2].status = Status::unsupported;
  Record record = concluded(rows);
  record.method.gate = {.slowdown = 0.05};
  EXPECT_EQ(judge_gate(record).result, GateResult::inconclusive);
}

TEST(Regression, ABetterMedianDoesNotHideAWorseMean) {
  Row row = timed_row("new", 0.5e-3);
  for (Slice& slice : row.slices) slice.samples_ns[0] = 40'000'000;
  EXPECT_THAT(gate_on(row).sentences.front(), HasSubstr("4.45× as long as old on average"));
}

TEST(Regression, ALatencyThatIsOnlyJustWithinItsLimitIsNotShown) {
  const auto result = [](double limit_s) {
    return gate_on(timed_row("new", 2e-3), {.latency_s = limit_s}).result;
  };
  EXPECT_EQ(result(1.5e-3), GateResult::passes);
  EXPECT_EQ(result(1.005e-3), GateResult::inconclusive);
  EXPECT_EQ(result(0.9e-3), GateResult::fails);
}

}  // namespace
}  // namespace bakeoff
