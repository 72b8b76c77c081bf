#include "record_fixture.hpp"
#include "report/terminal.hpp"
#include "report/verdict.hpp"

namespace bakeoff {
namespace {

std::string verdict(std::vector<Row> rows) { return verdict_sentences(concluded(std::move(rows))).back(); }

TEST(Verdict, AClearWinnerIsNamedWithItsLead) {
  EXPECT_THAT(verdict({timed_row("a", 2e-3), timed_row("b", 1e-3)}),
              HasSubstr("Ship b: 1.00 ms a call, 2.00× as fast as a (1.97–2.03)"));
}

TEST(Verdict, AnOpenPairIsTooCloseToCall) {
  EXPECT_THAT(verdict({timed_row("a", 1e-3), timed_row("b", 1.03e-3)}),
              HasSubstr("Too close to call between a and b"));
}

TEST(Verdict, ATieGoesToTheOneThatNeedsLessMemory) {
  Row large = timed_row("large", 1e-3);
  Row small = timed_row("small", 1.001e-3);
  large.peak_bytes = 300;
  small.peak_bytes = 100;
  EXPECT_THAT(verdict({large, small}), testing::AllOf(HasSubstr("A tie"), HasSubstr("Ship small")));
}

TEST(Verdict, UnverifiedAnswersAreNotRecommended) {
  Row row = timed_row("a", 1e-3);
  row.agreement->verdict = Verdict::inconclusive;
  EXPECT_THAT(verdict({row}), HasSubstr("Do not ship"));
  row.status = Status::mismatch;
  EXPECT_THAT(verdict({row}), HasSubstr("Nothing to ship"));
}

TEST(Verdict, AWinnerThatChangesWithTheBatchSizeIsSaidToChange) {
  EXPECT_EQ(
      verdict({timed_row("a", 1e-3), timed_row("b", 2e-3), timed_row("a", 8e-3, 1), timed_row("b", 4e-3, 1)}),
      "The winner depends on the workload. Ship a at batch 1; b at batch 8.");
}

TEST(Verdict, TheOverallVerdictNamesNoRowThatIsUnverifiedOrHoldsNoRate) {
  Record record =
      concluded({timed_row("a", 1e-3), timed_row("b", 2e-3), timed_row("doubted", 1.001e-3),
                 timed_row("a", 8e-3, 1), timed_row("b", 4e-3, 1), timed_row("doubted", 4.001e-3, 1)});
  for (Row& row : record.results) {
    if (row.backend == "doubted") row.agreement->verdict = Verdict::inconclusive;
  }
  EXPECT_EQ(verdict_sentences(record).back(),
            "The winner depends on the workload. Ship a at batch 1; b at batch 8.");
  for (Row& row : record.results) row.service.emplace().held_per_s = 0;
  EXPECT_THAT(verdict_sentences(record).back(), HasSubstr("No workload has"));
}

TEST(Verdict, OneOpenWorkloadKeepsTheOverallVerdictOpen) {
  EXPECT_THAT(verdict({timed_row("a", 1e-3), timed_row("b", 2e-3), timed_row("a", 1e-3, 1),
                       timed_row("b", 1.03e-3, 1)}),
              HasSubstr("Too close to call in places"));
  EXPECT_THAT(
      verdict({timed_row("a", 1e-3), timed_row("b", 2e-3), timed_row("a", 1e-3, 1), timed_row("b", 2e-3, 1)}),
      HasSubstr("Ship a"));
}

TEST(Terminal, RowsAreSortedByTimeAndOnlySettingsThatVaryGetAColumn) {
  Record record = concluded({timed_row("slow", 2e-3), timed_row("fast", 1e-3)});
  const std::string table = results_table(record).render({});
  EXPECT_LT(table.find("fast"), table.find("slow"));
  EXPECT_THAT(table, Not(HasSubstr("threads")));
  record.results[1].threads = 2;
  EXPECT_THAT(results_table(record).render({}), HasSubstr("threads"));
}

TEST(Terminal, TextFromModelsAndRuntimesCannotSteerTheTerminal) {
  Row row = timed_row("a\x1b[2J", 1e-3);
  row.shapes["x\x1b]0;title\a"] = {1};
  const Row failed{.backend = "b", .status = Status::failed, .reason = "\x1b[31m", .log = "\x1b"};
  EXPECT_THAT(render_terminal(concluded({row, failed}), {}), Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace bakeoff
