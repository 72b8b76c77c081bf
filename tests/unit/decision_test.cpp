#include "results/decide/decide.hpp"

#include "record_fixture.hpp"
#include "results/decide/rejection.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

Decision decision_of(std::vector<Row> rows) { return concluded(std::move(rows)).decisions.back(); }

std::vector<CaveatKind> kinds_of(const Decision& decision) {
  std::vector<CaveatKind> kinds;
  kinds.reserve(decision.caveats.size());
  for (const Caveat& caveat : decision.caveats) kinds.push_back(caveat.kind);
  return kinds;
}

Row int8_row(double time_s, std::size_t workload = 0) {
  Row row = timed_row("a", time_s, workload);
  row.name = "a int8";
  row.precision = "int8";
  row.agreement->gate = "task";
  return row;
}

Record paced(double rate, std::vector<Row> rows) {
  for (Row& row : rows) {
    for (Slice& slice : row.slices) slice.traffic = SliceTraffic{.rate = rate};
  }
  Record record = concluded(std::move(rows));
  record.method.scenario = {.pattern = Pattern::paced, .rate = rate};
  conclude(record);
  return record;
}

TEST(Decision, AClearWinnerIsNamedWithItsLead) {
  const Decision decision = decision_of({timed_row("a", 2e-3), timed_row("b", 1e-3)});
  EXPECT_EQ(decision.ship, 1U);
  EXPECT_EQ(decision.in_full(),
            "Ship b: 1.00 ms a call, 2.00× as fast as a (1.97–2.03), and its answers agree.");
}

TEST(Decision, AnOpenPairStillNamesARowAndSaysThatItIsOpen) {
  const Decision decision = decision_of({timed_row("a", 1e-3, 0, 2), timed_row("b", 1.02e-3, 0, 2)});
  EXPECT_EQ(decision.ship, 0U);
  EXPECT_THAT(kinds_of(decision), ElementsAre(CaveatKind::unsettled));
}

TEST(Decision, ARivalThatHasNoRankButCannotBeFasterLeavesNothingOpen) {
  const Record record = concluded({timed_row("a", 1e-3), timed_row("b", 1.03e-3)});
  EXPECT_EQ(record.results.at(1).rank, Rank::unresolved);
  EXPECT_THAT(record.decisions.back().caveats, IsEmpty());
}

TEST(Decision, ATieGoesByPrecisionThenMemoryThenSize) {
  std::vector rows{int8_row(1e-3), timed_row("large", 1.001e-3), timed_row("long", 1.002e-3),
                   timed_row("short", 1.003e-3)};
  const auto outcome = [&] {
    const Decision decision = decision_of(rows);
    return std::pair(decision.ship.value(), decision.ground);
  };
  EXPECT_THAT(outcome(), testing::Pair(1, Ground::precision));
  for (Row& row : rows) row.peak_bytes = row.backend == "large" ? 300 : row.backend == "a" ? 10 : 100;
  EXPECT_THAT(outcome(), testing::Pair(2, Ground::memory));
  for (Row& row : rows) row.setup.artifact_bytes = row.backend == "short" ? 10 : 100;
  EXPECT_THAT(outcome(), testing::Pair(3, Ground::size));
}

TEST(Decision, ARowThatIsProbablyFarSlowerDoesNotWinAnOpenRaceByItsMemory) {
  std::vector rows{scattered_row("fast", {1e-3, 1e-3, 1e-3}), scattered_row("lean", {0.9e-3, 2e-3, 4e-3})};
  rows[0].peak_bytes = 1000;
  rows[1].peak_bytes = 10;
  const Decision decision = decision_of(rows);
  EXPECT_EQ(decision.ship, 0U);
  EXPECT_THAT(kinds_of(decision), ElementsAre(CaveatKind::unsettled));
}

TEST(Decision, ARowThatIsSlowOnEveryTwentiethCallIsNotShippedForItsMedian) {
  const auto stalling = [](std::size_t every_slices) {
    Row row = timed_row("a", 1e-3, 0, 4, 20);
    for (std::size_t slice = 0; slice < row.slices.size(); slice += every_slices)
      row.slices[slice].samples_ns[7] = static_cast<std::int64_t>(every_slices) * 157'000'000;
    return row;
  };
  const Decision decision = decision_of({stalling(1), timed_row("b", 2e-3)});
  EXPECT_EQ(decision.ship, 1);
  EXPECT_THAT(decision.in_full(), HasSubstr("4.4 times that of b"));
  // One stall in a whole race may be the machine's, and a mean that is still the least is no obstacle.
  EXPECT_EQ(decision_of({stalling(80), timed_row("b", 2e-3)}).ship, 0);
  EXPECT_EQ(decision_of({stalling(1), timed_row("b", 20e-3)}).ship, 0);
}

TEST(Decision, UnverifiedAnswersAreNeverShipped) {
  std::vector rows{int8_row(1e-3), timed_row("b", 2e-3)};
  rows[0].agreement->verdict = Verdict::inconclusive;
  EXPECT_EQ(decision_of(rows).ship, 1U);
  EXPECT_THAT(kinds_of(decision_of(rows)), ElementsAre(CaveatKind::faster_unverified));
  rows[1].status = Status::mismatch;
  EXPECT_EQ(decision_of(rows).ground, Ground::unverified);
  rows[0].status = Status::mismatch;
  EXPECT_EQ(decision_of(rows).ground, Ground::nothing_ran);
  EXPECT_EQ(decision_of(rows).ship, std::nullopt);
}

TEST(Decision, ARowThatCannotKeepUpIsPassedOverThoughItsMedianIsBest) {
  Row spiky = timed_row("spiky", 1e-3);
  for (Slice& slice : spiky.slices) slice.samples_ns.back() = 100'000'000;
  const Decision decision = paced(200, {spiky, timed_row("steady", 2e-3)}).decisions.back();
  EXPECT_EQ(decision.ship, 1U);
  EXPECT_THAT(kinds_of(decision), ElementsAre(CaveatKind::faster_unfit));
}

TEST(Decision, NothingIsShippedForAllWorkloadsIfOneHasNoRowThatKeepsUp) {
  const auto decisions = paced(200, {timed_row("a", 1e-3), timed_row("a", 8e-3, 1)}).decisions;
  EXPECT_EQ(decisions.at(0).ship, 0U);
  EXPECT_THAT(decisions.at(1).text,
              HasSubstr("cannot keep up with 200 calls a second, and manages about 125"));
  EXPECT_EQ(decisions.at(2).ground, Ground::requirement);
  EXPECT_EQ(decisions.at(2).text,
            "Ship a at batch 1; nothing at batch 8. No candidate serves every workload.");
}

TEST(Decision, ATieInEveryWorkloadShipsTheSamePrecisionInTheLastLine) {
  const auto decisions =
      concluded({timed_row("a", 1e-3), int8_row(0.99e-3), timed_row("a", 1e-3, 1), int8_row(0.99e-3, 1)})
          .decisions;
  EXPECT_EQ(decisions.at(0).ship, 0U);
  EXPECT_EQ(decisions.at(1).ship, 2U);
  EXPECT_EQ(decisions.at(2).ship, 0U);
  EXPECT_EQ(decisions.at(2).workload, std::nullopt);
  EXPECT_THAT(decisions.at(2).text, testing::AllOf(HasSubstr("Ship a (fp32)"), HasSubstr("no precision")));
}

TEST(Decision, AWinnerThatChangesWithTheBatchSizeIsSaidToChange) {
  const Decision decision = decision_of(
      {timed_row("a", 1e-3), timed_row("b", 2e-3), timed_row("a", 8e-3, 1), timed_row("b", 4e-3, 1)});
  EXPECT_EQ(decision.text, "Ship a at batch 1; b at batch 8. The winner depends on the workload.");
  EXPECT_EQ(decision.ship, std::nullopt);
}

TEST(Decision, TheLastLineKeepsEachWorkloadsCaveats) {
  const Decision decision = decision_of({timed_row("a", 1e-3), timed_row("b", 2e-3),
                                         timed_row("a", 1e-3, 1, 2), timed_row("b", 1.02e-3, 1, 2)});
  EXPECT_THAT(decision.in_full(), testing::MatchesRegex("Ship a: .* At batch 8, the race is not settled."));
}

TEST(Decision, ARowThatWasNeverTimedIsCalledThat) {
  const Decision decision = decision_of({timed_row("a", 1e-3), {.name = "b", .status = Status::timeout}});
  EXPECT_THAT(decision.in_full(), HasSubstr("1 of 2 candidates was never timed"));
}

TEST(Decision, ARowThatLostEveryRoundByFarIsSlowerHoweverWideItsInterval) {
  const Record record =
      concluded({scattered_row("a", {33e-3, 33e-3, 33e-3}), scattered_row("b", {0.12, 0.383, 1.5})});
  EXPECT_LT(record.results[1].versus_best->low, 1);
  EXPECT_EQ(record.results[1].rank, Rank::slower);
  EXPECT_THAT(record.decisions.back().caveats, IsEmpty());
}

TEST(Decision, WhateverTheRowsNoDecisionNamesOneThatIsRejectedOrSlower) {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    std::vector<Row> rows;
    for (std::size_t place = 0; place < 8; ++place) {
      Row& row = rows.emplace_back(timed_row(std::string(1, static_cast<char>('a' + place % 4)),
                                             1e-3 * (1 + 0.04 * static_cast<double>(random.below(5))),
                                             place / 4, 1 + random.below(3), 1));
      row.peak_bytes = 100 + random.below(100);
      if (random.below(5) == 0) row.agreement->verdict = Verdict::inconclusive;
      if (random.below(5) == 0) row.status = Status::mismatch;
    }
    const Record record = paced(900, std::move(rows));
    for (const Decision& decision : record.decisions) {
      for (const Row& row : record.results) {
        if (row.workload != decision.workload.value_or(row.workload)) continue;
        ASSERT_TRUE(decision.ship || !decision.workload || rejection(record, row));
        if (!decision.ship || row.name != record.results[*decision.ship].name) continue;
        ASSERT_FALSE(rejection(record, row));
        for (const Placing& other : placings_among(record, record.rows_of(row.workload)))
          ASSERT_TRUE(rejection(record, record.results[other.row]) ||
                      !is_shown_slower(record, row, record.results[other.row]) ||
                      ratio_between(record, row, record.results[other.row])->value < 1.1);
      }
    }
  }
}

TEST(Decision, SlowCallsCountAgainstARowOnlyAsFarAsTheyAreItsOwn) {
  const auto shipped = [](double preempted_share, double busy_cpus) {
    Row stalling = timed_row("a", 1e-3);
    for (Slice& slice : stalling.slices) {
      slice.samples_ns.back() = 31'000'000;
      slice.preempted_share = preempted_share;
      slice.cpu_s = 0.04 * (1 - preempted_share) * busy_cpus;
    }
    return decision_of({stalling, timed_row("b", 1.5e-3)}).ship;
  };
  EXPECT_EQ(shipped(0, 1), 1U);
  EXPECT_EQ(shipped(0.1, 1), 1U);
  EXPECT_EQ(shipped(0.75, 1), 0U);
  // One of two threads waited for a CPU, and the other spun meanwhile.
  EXPECT_EQ(shipped(0.375, 2), 0U);
}

TEST(Decision, AStoredRecordWithoutAnyGainsThem) {
  Record record = concluded({timed_row("a", 2e-3), timed_row("b", 1e-3)});
  record.decisions.clear();
  std::ostringstream text;
  write_json(text, record);
  EXPECT_EQ(parse_record(text.str()).decisions.at(0).ship, 1U);
}

}  // namespace
}  // namespace bakeoff
