#include "record_fixture.hpp"
#include "results/report/terminal.hpp"

namespace bakeoff {
namespace {

TEST(Report, ATableThatNearlyFitsWrapsItsWidestColumnAndStaysWhole) {
  const Table table({"", "finalist", ""}, "><<", {{{"1"}, {"onnxruntime, the default"}, {"ship"}}});
  EXPECT_EQ(table.render({.columns = 34}),
            "     finalist\n  1  onnxruntime, the         ship\n     default\n");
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
