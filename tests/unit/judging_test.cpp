#include "fake_engine.hpp"

namespace bakeoff {
namespace {

using Judged = FakeEngine;

TEST_F(Judged, TheFasterCandidateShipsByExactlyItsRatio) {
  const Record record = run({{"backend", {"fake:call_ms=3", "fake:call_ms=2"}}});
  EXPECT_EQ(std::pair(record.exit_code, record.decisions.back().ship),
            std::pair(0, std::optional<std::size_t>(1)));
  EXPECT_NEAR(record.results[0].versus_best->value, 1.5, 1e-9);
  EXPECT_EQ(record.workloads[0].reference, "honest");
}

TEST_F(Judged, EachFaultIsARowAndEndsNothingElse) {
  const Record record = run({{"backend",
                              {"fake:fault=wrong,call_ms=0.1", "fake:fault=wrong,after=12",
                               "fake:fault=crash,after=12", "fake:fault=hang", "fake"}}});
  EXPECT_THAT(statuses(record),
              ElementsAre(Status::mismatch, Status::mismatch, Status::crashed, Status::timeout, Status::ok));
  EXPECT_THAT(mapped(record.results, &Row::stage), ElementsAre("check", "recheck", "race", "check", ""));
  EXPECT_THAT(record.results[3].reason, HasSubstr("raise --timeout"));
  EXPECT_EQ(std::pair(record.exit_code, record.decisions.back().ship),
            std::pair(1, std::optional<std::size_t>(4)));
}

TEST_F(Judged, ARowThatStandsInForTheReferenceDoesNotPassInAnInterruptedRun) {
  fs::copy(model, folder.path / "odd.onnx");
  const Record record = run({{"source", {folder.path / "odd.onnx"}},
                             {"effort", {"normal"}},
                             {"backend", {"fake:fault=interrupted-when-relaunched", "fake"}}});
  EXPECT_TRUE(record.interrupted);
  EXPECT_EQ(record.results.at(0).agreement.value().verdict, Verdict::inconclusive);
}

TEST_F(Judged, ACpuTimeNeverCarriesAGpuLabel) {
  const Record record = run({{"backend", {"fake"}}, {"device", {"cpu,cuda"}}});
  EXPECT_THAT(statuses(record), ElementsAre(Status::ok, Status::unavailable));
  EXPECT_TRUE(record.exit_code == 1 && !record.results[1].latency);
}

TEST_F(Judged, AWrongConversionGivesWayToARightOneButAWrongRuntimeDoesNot) {
  const Row mended = run({{"backend", {"fake:fault=wrong-if-pinned,passes=pin"}}}).results.at(0);
  EXPECT_THAT(mended.setup.route, ElementsAre("fake.pin", "fake.tidy"));
  EXPECT_THAT(mended.notes.at(0), HasSubstr("was wrong after its first conversion"));
  EXPECT_THAT(run({{"backend", {"fake:fault=wrong"}}}).results.at(0).setup.route, IsEmpty());
}

TEST_F(Judged, Int8IsJudgedOnSamplesThatItWasNotCalibratedOn) {
  const Record record = run({{"backend", {"fake", "fake:int8_error=0.3"}},
                             {"precision", {"int8"}},
                             {"data", {samples(400)}},
                             {"task", {"other"}}});
  EXPECT_THAT(statuses(record), ElementsAre(Status::ok, Status::mismatch));
  EXPECT_EQ(record.workloads[0].held_out, 100U);
  EXPECT_NEAR(record.results[0].agreement->outputs.at(0).relative_l2, 0.01, 1e-5);
}

TEST_F(Judged, GeneratedInputsNeverVouchForInt8) {
  const Record record = run({{"backend", {"fake"}}, {"precision", {"fp32,int8"}}});
  EXPECT_EQ(record.results[1].agreement->verdict, Verdict::inconclusive);
  EXPECT_EQ(record.decisions.back().ship, 0U);
}

TEST_F(Judged, AnEvaluationDoesNotDependOnEarlierOnesAndTheReferenceAnswersOnce) {
  const ModelProblem problem(
      *engine,
      settings_for({{"backend", {"fake"}}, {"precision", {"fp32,int8"}}, {"data", {samples(40)}}}).run);
  Evaluator evaluator(problem);
  const auto reference_loads = [&] {
    return std::ranges::count(loads, true, [](const LoadRequest& load) { return load.options.empty(); });
  };
  const auto calls_of_fp32 = [&] {
    return evaluator.evaluate({problem.specs[0]}, problem.rules).record.workloads[0].held_out;
  };
  EXPECT_EQ(calls_of_fp32(), 0U);
  EXPECT_EQ(evaluator.evaluate().record.workloads[0].held_out, 10U);
  EXPECT_EQ(reference_loads(), 2);
  EXPECT_EQ(calls_of_fp32(), 0U);
  EXPECT_EQ(reference_loads(), 2);
}

TEST_F(Judged, RoundsGiveEachTwinOneSliceInChangingOrderAcrossRelaunches) {
  const Record record = run({{"backend", {"fake:call_ms=10", "fake:call_ms=10"}}, {"effort", {"thorough"}}});
  const auto &first = record.results[0].slices, &second = record.results[1].slices;
  ASSERT_EQ(first.size(), second.size());
  std::set<std::pair<std::size_t, std::size_t>> orders;
  for (std::size_t index = 0; index < first.size(); ++index) {
    EXPECT_EQ(std::pair(first[index].generation, first[index].round),
              std::pair(second[index].generation, second[index].round));
    orders.emplace(first[index].position, second[index].position);
  }
  EXPECT_THAT(orders, ElementsAre(std::pair(0, 1), std::pair(1, 0)));
  EXPECT_GE(first.back().generation, 5U);
  EXPECT_EQ(loads.size(), 1 + 2 * (first.back().generation + 1));
}

TEST_F(Judged, CandidatesThatDoNotFitTogetherTakeTurns) {
  const Record record =
      run({{"backend", {"fake:memory_mb=6000", "fake:memory_mb=5000"}}, {"max-memory", {"10GB"}}});
  EXPECT_FALSE(record.workloads[0].interleaved);
  EXPECT_THAT(said(record), HasSubstr("took turns"));
}

TEST_F(Judged, OutputsThatCannotFitAreRefusedBeforeAnythingIsLaunched) {
  // The inputs' seven copies take 3.36 GB, and the outputs' five 2.4 GB more.
  EXPECT_THAT(refusal([&] {
                run({{"batch", {"30000000"}}, {"max-memory", {"5GB"}}});
              }),
              HasSubstr("its outputs 480 MB; the copies that check them need 5.76 GB"));
  EXPECT_THAT(loads, IsEmpty());
}

TEST_F(Judged, MoreThreadsAreNotChargedForCpusThatWakeSlowly) {
  if (engine->machine.usable_cpus < 2) GTEST_SKIP() << "it needs two CPUs";
  const Record record = run({{"backend", {"fake:fault=wakes-slowly"}}, {"threads", {"1,2"}}});
  EXPECT_NEAR(record.results.at(1).ratio.value().value, 1, 1e-6);
  EXPECT_THAT(said(record), HasSubstr("worked alone before each slice"));
}

TEST_F(Judged, CpusThatWakeAtOnceCostNoTimeInTheRounds) {
  const Record record = run({{"backend", {"fake"}}, {"threads", {"1,2"}}});
  EXPECT_THAT(mapped(record.results.at(1).slices, &Slice::wall_s), testing::Each(testing::Lt(0.1)));
}

TEST_F(Judged, TheTimeLimitShortensTheRunAndSaysSo) {
  const Record record = run({{"backend", {"fake:call_ms=200", "fake:call_ms=200"}},
                             {"effort", {"thorough"}},
                             {"time-limit", {"10"}}});
  EXPECT_TRUE(record.workloads[0].cut_short);
  EXPECT_LT(record.wall_s.at("total"), 11);
  EXPECT_THAT(said(record), HasSubstr("--time-limit"));
}

TEST_F(Judged, NothingIsShippedIfNoRowKeepsUpWithTheRate) {
  const Record record = run({{"backend", {"fake:call_ms=2"}}, {"rate", {"2000"}}});
  EXPECT_EQ(std::tuple(record.exit_code, record.decisions.back().ship, record.decisions.back().ground),
            std::tuple(1, std::nullopt, Ground::requirement));
  EXPECT_THAT(said(record),
              testing::AllOf(HasSubstr("cannot keep up with 2,000 calls"), Not(HasSubstr("Ship "))));
}

TEST_F(Judged, AGoalOfP99GoesOnUntilThereAreCallsEnough) {
  const Record record = run({{"backend", {"fake"}}, {"goal", {"p99"}}});
  EXPECT_GE(record.results[0].latency->calls, 662U);
  EXPECT_THAT(said(record), HasSubstr("at p99"));
}

TEST_F(Judged, AGateThatWasCutOffBeforeItSettledTheLimitIsInconclusive) {
  const Record record = run({{"backend", {"fake:call_ms=30", "fake:call_ms=30"}},
                             {"max-slowdown", {"1%"}},
                             {"time-limit", {"2.5"}}});
  EXPECT_EQ(record.exit_code, 3);
  EXPECT_THAT(said(record),
              testing::AllOf(HasSubstr("would pass --max-slowdown"), HasSubstr("A longer --time-limit")));
}

TEST_F(Judged, AGateHoldsEachAbsoluteLimit) {
  for (const auto& [name, limit, code, words] :
       {std::tuple{"max-latency", "10s", 0, "the latency is within"},
        {"max-latency", "1ms", 1, "against a limit of 1.00 ms"},
        {"max-peak-memory", "10GB", 0, "memory is within its limit"},
        {"max-peak-memory", "100kB", 1, "against a limit of 100 kB"}}) {
    const Record record = run({{"backend", {"fake:call_ms=5"}}, {name, {limit}}});
    EXPECT_EQ(record.exit_code, code) << name << ' ' << limit;
    EXPECT_THAT(said(record), HasSubstr(words));
  }
}

}  // namespace
}  // namespace bakeoff
