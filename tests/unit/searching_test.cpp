#include <numeric>
#include "commands/resume/resume.hpp"
#include "commands/tune/search.hpp"
#include "fake_engine.hpp"

namespace bakeoff {
namespace {

struct Searching : FakeEngine {
  Record search(const TypedSettings& typed, double seconds = 600, const RunRace& run_race = race_here) {
    Settings settings = settings_for(typed, commands::tune);
    settings.run.purpose = Purpose::bundle;
    settings.run.scenario.picks_batch = settings.run.scenario.pattern == Pattern::throughput;
    const ModelProblem problem(*engine, settings.run);
    std::vector<std::size_t> workloads(problem.inputs.workloads.size());
    std::iota(workloads.begin(), workloads.end(), 0);
    return Search(SampleParts(problem), Space(problem, settings), folder.path / "journal", workloads,
                  settings.shipping, run_race)
        .run(seconds)
        .record;
  }
  TypedSettings with_int8(const std::string& options, std::int64_t count = 400) const {
    return {{"backend", {"fake:shortcut=no,placebo=0,care=1," + options}},
            {"precision", {"fp32,int8"}},
            {"data", {samples(count)}},
            {"task", {"other"}}};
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

TEST_F(Searching, TheVerdictRestsOnSamplesThatNoTrialHasSeen) {
  const auto take_asked = [&] {
    const auto all = mapped(std::exchange(asked, {}), &AskedCall::sample);
    return std::set(all.begin(), all.end());
  };
  for (const auto& [count, for_search, for_verdict] : {std::tuple{100, 25, 75}, {400, 100, 200}}) {
    std::set<double> searched;
    int races = 0;
    const Record record = search(
        with_int8("int8_error=0.3", count), 600,
        [&](const ModelProblem& problem, Evaluator& evaluator, const auto& specs, const RaceRules& rules) {
          // Before the first race, the source alone has answered a few samples to settle the task.
          if (races++ == 0 || rules.is_final) searched = take_asked();
          return race_here(problem, evaluator, specs, rules);
        });
    const std::set<double> judged = take_asked();
    EXPECT_EQ(winner(record).options.at("passes"), "unbias");
    EXPECT_EQ(std::ssize(searched), for_search);
    EXPECT_EQ(std::ssize(judged), for_verdict);
    EXPECT_TRUE(std::ranges::none_of(judged, [&](double sample) { return searched.contains(sample); }));
    fs::remove_all(folder.path / "journal");
  }
}

TEST_F(Searching, ARepairThatTakesNoTimeIsShippedEvenIfPlainInt8Passes) {
  const Record record = search(with_int8("int8_error=0.05"));
  EXPECT_EQ(winner(record).options.at("passes"), "unbias");
  EXPECT_NEAR(record.tuning->finalists.at(*record.tuning->winner).loss.value(), 0.005, 1e-5);
  EXPECT_THAT(said(record), HasSubstr("error went from 0.05 to 0.005"));
}

TEST_F(Searching, OfConversionsThatAreAsFastTheOneThatLosesLeastIsRepaired) {
  TypedSettings typed = with_int8("");
  typed["backend"] = {"fake:shortcut=no,placebo=0,int8_error=0.6"};
  const Record record = search(typed);
  EXPECT_THAT(winner(record).options,
              testing::IsSupersetOf(StringMap{{"care", "1.5"}, {"passes", "unbias"}}));
}

TEST_F(Searching, TheFastestConversionIsRepairedIfNoOtherLeadsFp32ByEnough) {
  TypedSettings typed = with_int8("");
  typed["backend"] = {"fake:shortcut=no,placebo=0,int8_error=0.6,int8_gain=1.25"};
  const Record record = search(typed);
  EXPECT_EQ(std::pair(winner(record).precision, winner(record).options.contains("care")),
            std::pair(std::string("int8"), false));
}

TEST_F(Searching, Int8IsNotRepairedWhereItIsNoFaster) {
  const Record record = search(with_int8("int8_error=0.3,int8_gain=0.9"));
  EXPECT_EQ(winner(record).precision, "fp32");
  EXPECT_FALSE(
      contains(loads, true, [](const LoadRequest& load) { return load.artifact.ends_with("unbiased"); }));
  EXPECT_THAT(said(record), HasSubstr("not repaired: it is no faster than fp32"));
  fs::remove_all(folder.path / "journal");
  EXPECT_THAT(said(search(with_int8("int8_error=0.3,int8_gain=1.1"))),
              HasSubstr("not repaired: it is hardly faster"));
}

TEST_F(Searching, EachConversionIsScoredOnceHoweverOftenItRaces) {
  TypedSettings typed = with_int8("int8_error=0.3");
  typed["threads"] = {"1,2"};
  std::map<double, int> answers;
  std::ptrdiff_t launches = 0;
  search(typed, 600,
         [&](const ModelProblem& problem, Evaluator& evaluator, const auto& specs, const RaceRules& rules) {
           for (const AskedCall& call : asked)
             answers[call.sample] += rules.is_final && call.precision == "int8" ? 1 : 0;
           launches = std::ranges::count(loads, "int8", &LoadRequest::precision);
           return race_here(problem, evaluator, specs, rules);
         });
  // Every launch answers the calls that are timed. The plain and the repaired conversion each answer the
  // rest.
  EXPECT_GT(launches, 4);
  EXPECT_EQ(std::ranges::count(answers, 2, [](const auto& entry) { return entry.second; }),
            100 - timed_calls);
}

TEST_F(Searching, TheTimeLimitIsKeptAndThereIsSomethingToShip) {
  for (const double seconds : {30.0, 60.0, 120.0}) {
    TypedSettings typed = with_int8("int8_error=0.3,call_ms=20", 1000);
    typed["backend"] = {"fake:int8_error=0.3,call_ms=20"};
    typed["effort"] = {"thorough"};
    const Stopwatch watch(clock);
    const Record record = search(typed, seconds);
    EXPECT_LT(watch.seconds(), 1.1 * seconds);
    EXPECT_TRUE(record.decisions.back().ship);
    fs::remove_all(folder.path / "journal");
  }
}

TEST_F(Searching, ReplayingItsJournalScoresNoRepairAgain) {
  const TypedSettings typed = with_int8("int8_error=0.3");
  const Record first = search(typed);
  std::size_t early_loads = 0;
  loads.clear();
  const Record again = search(typed, 600, [&](auto&... arguments) {
    early_loads = static_cast<std::size_t>(std::ranges::count(loads, "int8", &LoadRequest::precision));
    return race_here(arguments...);
  });
  EXPECT_EQ(early_loads, 0U);
  EXPECT_EQ(winner(again).name, winner(first).name);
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
  const std::set<std::string> local{"config",           "json", "html",  "markdown", "csv",   "trace",
                                    "dl-benchmark-csv", "out",  "quiet", "on",       "table", "plots",
                                    "verbose"};
  for (const Setting& setting : settings_of(commands::run | commands::tune)) {
    if (setting.name == "source") continue;
    EXPECT_EQ(key_of({{setting.name, {"1"}}}) == key_of({{setting.name, {"2"}}}),
              local.contains(setting.name))
        << setting.name;
  }
}

TEST_F(Searching, AJobOnSlurmIsGivenTheSettingsThatShapeItsRecordAndNotThoseOfTheReport) {
  EXPECT_THAT(command_line(settings_for({{"keep-samples", {"true"}}, {"verbose", {"true"}}})),
              ElementsAre("--effort=quick", "--keep-samples=true", "--threads=1", model));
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
