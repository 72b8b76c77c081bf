#include <numeric>
#include "commands/resume/resume.hpp"
#include "commands/tune/search.hpp"
#include "fake_engine.hpp"

namespace bakeoff {
namespace {

struct Searching : FakeEngine {
  Record search(const TypedSettings& typed, double seconds = 600) {
    Settings settings = settings_for(typed, commands::tune);
    settings.run.purpose = Purpose::bundle;
    settings.run.scenario.picks_batch = settings.run.scenario.pattern == Pattern::throughput;
    const ModelProblem problem(*engine, settings.run);
    std::vector<std::size_t> workloads(problem.inputs.workloads.size());
    std::iota(workloads.begin(), workloads.end(), 0);
    return Search(problem, Space(problem, settings), folder.path / "journal", workloads, settings.shipping)
        .run(seconds)
        .record;
  }
  static const Row& winner(const Record& record) {
    return record.results.at(record.decisions.back().ship.value());
  }
};

TEST_F(Searching, TheKnobThatHelpsIsShippedAndNeitherTheCheatNorThePlacebo) {
  const Record record = search({{"backend", {"fake"}}});
  EXPECT_EQ(winner(record).options, (StringMap{{"shortcut", "yes"}}));
  const auto cheat =
      std::ranges::find(record.tuning->trials, "fake:shortcut=cheat (fp32, 1 thread)", &Trial::name);
  EXPECT_EQ(cheat->obstacle, Obstacle::mismatch);
}

TEST_F(Searching, ForThroughputTheBatchAndTheCallsAtOnceAreChosen) {
  const Record record = search({{"backend", {"fake:shortcut=no,placebo=0"}},
                                {"threads", {"4"}},
                                {"concurrency", {"1,4"}},
                                {"goal", {"throughput"}}});
  EXPECT_EQ(std::pair(winner(record).batch, winner(record).concurrency), std::pair(std::int64_t{64}, 4));
}

TEST_F(Searching, ALimitOnMemoryRulesOutTheFastest) {
  const Record record = search({{"backend", {"fake:call_ms=2,memory_mb=10", "fake:call_ms=1,memory_mb=90"}},
                                {"max-memory", {"50MB"}}});
  EXPECT_EQ(winner(record).options.at("memory_mb"), "10");
}

TEST_F(Searching, OneThatRanOutOfTimeSaysWhatItNeverTimed) {
  const auto backends = mapped(std::array{0, 1, 2, 3}, [](int number) {
    return fmt::format("fake:call_ms=300,shortcut=no,placebo={}", number);
  });
  const Record record = search({{"backend", backends}}, 1);
  EXPECT_TRUE(contains(record.decisions.back().caveats, CaveatKind::untried, &Caveat::kind));
  EXPECT_THAT(said(record), testing::AllOf(HasSubstr("of 4 settings were never timed"),
                                           Not(HasSubstr("Keep the default"))));
}

TEST_F(Searching, ReplayingItsJournalRacesOnlyTheFinalists) {
  const Record first = search({{"backend", {"fake"}}});
  loads.clear();
  const Record again = search({{"backend", {"fake"}}});
  EXPECT_EQ(std::pair(first.tuning->resumed_races > 0, again.tuning->resumed_races > 1),
            std::pair(false, true));
  EXPECT_EQ(winner(again).name, winner(first).name);
  EXPECT_FALSE(contains(loads, true, [](LoadRequest load) { return load.options["shortcut"] == "cheat"; }));
}

TEST_F(Searching, EverySettingThatAffectsResultsChangesTheResumeKeyAndNoOtherDoes) {
  const auto key_of = [&](const TypedSettings& typed) { return resume_key(*engine, {.typed = typed}, ""); };
  const std::set<std::string> local{"config",           "json", "html",         "markdown", "csv", "trace",
                                    "dl-benchmark-csv", "out",  "keep-samples", "quiet",    "on"};
  for (const Setting& setting : settings_of(commands::run | commands::tune)) {
    if (setting.name == "source") continue;
    EXPECT_EQ(key_of({{setting.name, {"1"}}}) == key_of({{setting.name, {"2"}}}),
              local.contains(setting.name))
        << setting.name;
  }
}

TEST_F(Searching, TheResumeKeyFollowsWhatEachNamedFileHolds) {
  for (const std::string name :
       {"source", "data", "labels", "class-names", "tokenizer", "calibration", "input", "pipeline"}) {
    const std::string file = folder.write("named.py", "before");
    const Settings settings = settings_for({{name, {name == "input" ? "x=" + file : file}}});
    const std::string before = resume_key(*engine, settings, "");
    EXPECT_EQ(resume_key(*engine, settings, ""), before);
    folder.write("named.py", "after");
    EXPECT_NE(resume_key(*engine, settings, ""), before) << name;
  }
}

}  // namespace
}  // namespace bakeoff
