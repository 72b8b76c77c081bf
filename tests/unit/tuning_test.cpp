#include "results/decide/choice.hpp"

#include "commands/bundle/settings.hpp"
#include "record_fixture.hpp"
#include "results/decide/rejection.hpp"
#include "results/html/frontier.hpp"
#include "results/report/terminal.hpp"
#include "results/report/tuning.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

/// Each row is the one before it with one more choice.
Record tuned_chain(std::vector<Row> rows, const ShippingLimits& limits = {}) {
  Record record = concluded(std::move(rows));
  record.tuning = {.limits = limits, .finalists = {{}}};
  for (std::size_t row = 1; row < record.results.size(); ++row)
    record.tuning->finalists.push_back({row - 1, record.results[row].backend});
  conclude(record);
  return record;
}

TEST(Tuning, TheDefaultStaysUnlessItIsShownToBeBeatenByTheMargin) {
  EXPECT_EQ(tuned_chain({timed_row("default", 1e-3), timed_row("a", 0.975e-3)}).tuning->winner, 0U);
  // After one launch each, 8% is within the interval.
  EXPECT_EQ(tuned_chain({timed_row("default", 1e-3, 0, 1), timed_row("a", 0.92e-3, 0, 1)}).tuning->winner,
            0U);
  EXPECT_EQ(tuned_chain({timed_row("default", 1e-3), timed_row("a", 0.92e-3)}).tuning->winner, 1U);
}

TEST(Tuning, AChoiceThatBuysNothingIsLeftOutAndTheOthersAreCredited) {
  const Record record = tuned_chain({timed_row("default", 6e-3), timed_row("half", 3e-3),
                                     timed_row("third", 1e-3), timed_row("idle", 0.99e-3)});
  EXPECT_EQ(record.tuning->winner, 2U);
  EXPECT_THAT(render_terminal(record, {}),
              testing::ContainsRegex("half +2.00×[^\n]*\n +third +3.00×[^\n]* 6.00× +61%\n"));
  EXPECT_THAT(record.decisions.back().text, testing::StartsWith("Ship third"));
}

TEST(Tuning, AmongRowsThatTieTheOneThatLosesLeastIsShippedAndMarked) {
  Record record = tuned_chain({timed_row("default", 3e-3), timed_row("plain", 1e-3),
                               timed_row("repaired", 1.01e-3), timed_row("cautious", 2e-3)});
  for (const auto& [row, loss] : {std::pair{1U, 0.03}, {2U, 0.006}, {3U, 0.001}})
    record.tuning->finalists[row].loss = loss;
  conclude(record);
  EXPECT_EQ(record.tuning->winner, 2U);
  EXPECT_THAT(render_terminal(record, {.columns = SIZE_MAX}),
              testing::AllOf(testing::ContainsRegex("repaired [^\n]* shipped"),
                             testing::ContainsRegex("plain [^\n]* fastest"),
                             HasSubstr("from 0.006 to 0.001. The same command with --pick 4 ships it.")));
  EXPECT_THAT(frontier_plots(record).at(0).markup.html, HasSubstr("the frontier"));
}

TEST(Tuning, ThePickedRowIsShippedOrNothingIs) {
  Record record = tuned_chain({timed_row("default", 3e-3), timed_row("slow", 2e-3), timed_row("fast", 1e-3)});
  record.tuning->picked = 1;
  conclude(record);
  EXPECT_EQ(record.tuning->winner, 1U);
  record.results[1].agreement->verdict = Verdict::inconclusive;
  conclude(record);
  EXPECT_EQ(record.tuning->winner, std::nullopt);
}

TEST(Tuning, SlowCallsRuleOutNeitherThePickedRowNorOneThatLosesAnyway) {
  Row stalling = timed_row("default", 2e-3);
  for (Slice& slice : stalling.slices) slice.samples_ns.back() *= 30;
  Record record = tuned_chain({stalling, timed_row("fast", 1e-3)});
  EXPECT_EQ(rejection(record, record.results[0]).obstacle, Obstacle::none);
  record = tuned_chain({stalling, timed_row("steady", 3e-3)});
  EXPECT_EQ(record.tuning->winner, 1U);
  record.tuning->picked = 0;
  conclude(record);
  EXPECT_EQ(record.tuning->winner, 0U);
}

TEST(Tuning, AStoredWinnerWithoutAnAgreementIsRefused) {
  Record record = tuned_chain({timed_row("default", 1e-3)});
  record.results[0].agreement.reset();
  std::ostringstream text;
  write_json(text, record);
  EXPECT_THAT(refusal([&] { parse_record(text.str()); }), HasSubstr("finalists"));
}

TEST(Tuning, WhatIsWrongOrUnverifiedOrPastALimitIsNotShipped) {
  std::vector rows{timed_row("default", 9e-3), timed_row("lean", 5e-3), timed_row("large", 3e-3),
                   timed_row("doubted", 2e-3), timed_row("wrong", 1e-3)};
  rows[2].peak_bytes = 200;
  rows[3].agreement->verdict = Verdict::inconclusive;
  rows[4].status = Status::mismatch;
  EXPECT_EQ(tuned_chain(rows).tuning->winner, 2U);
  EXPECT_EQ(tuned_chain(rows, {.memory_bytes = 100}).tuning->winner, 1U);
  EXPECT_EQ(tuned_chain(rows, {.latency_s = 4e-3, .memory_bytes = 100}).tuning->winner, std::nullopt);
}

TEST(Tuning, ADefaultPastALimitGivesWayToASlowerSetting) {
  std::vector rows{timed_row("default", 1e-3), timed_row("small", 2e-3)};
  rows[0].setup.artifact_bytes = 200;
  EXPECT_EQ(tuned_chain(rows, {.file_bytes = 100}).tuning->winner, 1U);
}

TEST(Tuning, ADefaultThatLostEveryRoundByFarGivesWayHoweverItsRoundsScatter) {
  EXPECT_EQ(
      tuned_chain({scattered_row("default", {11e-3, 122e-3, 400e-3}), scattered_row("a", {2e-3, 2e-3, 2e-3})})
          .decisions.back()
          .ship,
      1U);
}

TEST(Tuning, SettingsThatWereNeverTimedAreCalledThatAndTheDefaultIsNotSaidToHaveWon) {
  Record record = tuned_chain({timed_row("default", 1e-3)});
  EXPECT_THAT(record.decisions.back().in_full(), testing::StartsWith("Keep the default"));
  record.tuning->trials = {
      {}, {.obstacle = Obstacle::untimed}, {.obstacle = Obstacle::untimed}, {.obstacle = Obstacle::untimed}};
  conclude(record);
  const Decision& decision = record.decisions.back();
  EXPECT_THAT(decision.in_full(),
              testing::AllOf(HasSubstr("3 of 4 settings were never timed"), Not(HasSubstr("Keep"))));
  EXPECT_EQ(decision.caveats.at(0).kind, CaveatKind::untried);
}

TEST(Tuning, AFinalistThatMayBeFasterIsCalledUnsettled) {
  const Record record = tuned_chain({timed_row("default", 1e-3, 0, 1), timed_row("a", 0.92e-3, 0, 1)});
  EXPECT_EQ(record.decisions.back().caveats.at(0).kind, CaveatKind::unsettled);
}

TEST(BundleSettings, NamesStayTextInTheHeaderAndPathsStayInTheBundle) {
  BundleSettings settings{.model = "../elsewhere", .inputs = {{"a\"); x(\n", "float32", {1, 2}}}, .calls = 1};
  EXPECT_EQ(settings_header("inline const Ports inputs = {};", settings),
            R"(inline const Ports inputs = {{"a\042); x(\012", "float32", 1, {1, 2}, {}}};)");
  EXPECT_THAT(refusal([&] { parse_bundle_settings(settings_json(settings)); }),
              testing::HasSubstr("no model"));
  EXPECT_THAT(refusal([] { parse_bundle_settings(R"({"model": "m", "calls": 1, "threads": 4294967297})"); }),
              testing::HasSubstr("out of range"));
}

}  // namespace
}  // namespace bakeoff
