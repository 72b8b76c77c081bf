#include <sstream>

#include "record_fixture.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

std::string json_of(const Record& record) {
  std::ostringstream out;
  write_json(out, record);
  return out.str();
}

TEST(Conclude, RatiosAreOverTheFirstTimedRow) {
  const Record record =
      concluded({Row{.status = Status::crashed}, timed_row("a", 2e-3), timed_row("b", 1e-3)});
  EXPECT_FALSE(record.results[0].rank || record.results[0].ratio);
  EXPECT_EQ(record.results[1].ratio->high, 1);
  EXPECT_NEAR(record.results[2].ratio->value, 0.5, 1e-9);
  EXPECT_EQ(record.results[1].rank, Rank::slower);
  EXPECT_EQ(record.results[2].rank, Rank::best);
  EXPECT_NEAR(record.results[2].latency->cpu_s, 2e-3, 1e-12);
}

/// Decoding takes 1 ms for even photos and 9 ms for odd ones.
Row photo_row(const std::string& backend, double inference_s) {
  Row row = timed_row(backend, inference_s);
  row.pipeline = "bakeoff";
  row.stage_names = {"read", "decode", "preprocess", "inference"};
  for (Slice& slice : row.slices) {
    slice.call = slice.round % 4;
    const auto each_ns = [&](std::int64_t time_ns) { return std::vector(slice.samples_ns.size(), time_ns); };
    slice.stages_ns = {{"read", each_ns(1000)},
                       {"decode", each_ns(slice.call % 2 == 0 ? 1'000'000 : 9'000'000)},
                       {"preprocess", each_ns(999'000 + static_cast<std::int64_t>(slice.round / 4))},
                       {"inference", slice.samples_ns}};
  }
  return row;
}

TEST(Conclude, StagesAreMeansOverPhotosAndDiluteALeadEndToEnd) {
  const Record record = parse_record(json_of(concluded({photo_row("a", 2e-3), photo_row("b", 4e-3)})));
  const auto& stages = record.results[0].stages;
  EXPECT_NEAR(stages.at("decode").seconds, 5e-3, 1e-9);
  EXPECT_NEAR(stages.at("total").seconds, 8e-3, 1e-8);
  EXPECT_NEAR(stages.at("inference").share, 0.25, 1e-6);
  EXPECT_LT(stages.at("decode").high, 5.1e-3);  // The photos differ, and nothing is noisy.
  EXPECT_NEAR(record.results[1].versus_best->value, 2, 1e-9);
  EXPECT_NEAR(record.results[1].end_to_end->value, std::sqrt(6.0 / 4 * 14 / 12), 1e-6);
  // Were the cheap photos taken for the quiet rounds, it would be 1.13.
  EXPECT_LT(record.results[1].end_to_end->high / record.results[1].end_to_end->value, 1.1);
}

TEST(Conclude, ARowThatWasDroppedEarlyDoesNotNarrowTheOthersPhotos) {
  Row dropped = photo_row("dropped", 2);
  dropped.slices.resize(1);
  const Record record = concluded({photo_row("a", 2e-3), dropped});
  EXPECT_NEAR(record.results[0].stages.at("decode").seconds, 5e-3, 1e-9);
  EXPECT_NEAR(record.results[1].stages.at("decode").seconds, 1e-3, 1e-9);
}

TEST(Record, ASliceThatLacksAStageIsRefused) {
  Record record = concluded({photo_row("a", 2e-3)});
  record.results[0].slices[3].stages_ns["decode"].pop_back();
  EXPECT_THAT(refusal([&] { parse_record(json_of(record)); }), HasSubstr("damaged slice"));
}

TEST(Conclude, AWrongAnswerIsTimedButNeverRanked) {
  Row wrong = timed_row("wrong", 1e-4);
  wrong.status = Status::mismatch;
  const Record record = concluded({wrong, timed_row("right", 1e-3)});
  EXPECT_TRUE(record.results[0].latency);
  EXPECT_FALSE(record.results[0].rank);
  EXPECT_EQ(record.results[1].rank, Rank::best);
}

TEST(Conclude, TailPercentilesAreWithheldWithTooFewCalls) {
  const auto latency = [](std::size_t calls) {
    return concluded({timed_row("a", 1e-3, 0, 1, calls)}).results[0].latency.value();
  };
  EXPECT_FALSE(latency(3).p90_s);
  EXPECT_TRUE(latency(4).p90_s);
  EXPECT_FALSE(latency(33).p99_s);
  EXPECT_TRUE(latency(34).p99_s);
}

TEST(Conclude, BreakEvenIsTheExtraCostOverTheSaving) {
  Row costly = timed_row("costly", 1e-3);
  costly.setup = {.convert_s = 10, .load_s = 1.0005};
  const BreakEven even = concluded({timed_row("cheap", 2e-3), costly}).results[1].break_even.value();
  EXPECT_EQ(even.against, "cheap fp32");
  EXPECT_EQ(even.launch_calls, 1001);
  EXPECT_EQ(even.convert_calls, 11001);
}

TEST(Warnings, EachBadConditionIsNamedWithTheWayOut) {
  const Record quiet = concluded({timed_row("a", 1e-3)});
  const auto warning = [&](auto spoil) {
    Record record = quiet;
    spoil(record);
    const auto warnings = warnings_for(record);
    return warnings.size() == 1 ? warnings[0] : "";
  };
  EXPECT_THAT(quiet.warnings, IsEmpty());
  EXPECT_THAT(warning([](Record& r) { r.build = "debug"; }), HasSubstr("Use a release build"));
  EXPECT_THAT(warning([](Record& r) { r.machine.governor = "powersave"; }), HasSubstr("cpupower"));
  EXPECT_THAT(warning([](Record& r) { r.results[0].threads = 4; }), HasSubstr("Use --threads 1"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.other_load_cpus = 0.9; }), HasSubstr("Other programs"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.steal_share = 0.2; }), HasSubstr("took 20%"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.throttled_share = 0.3; }), HasSubstr("raise the quota"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.temperature_c = 85; }), HasSubstr("85 °C"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.board_throttle_flags = 0x10000; }),
              HasSubstr("voltage before the race"));
  EXPECT_THAT(warning([](Record& r) { r.machine.cpu = "Raspberry Pi 5"; }), HasSubstr("is unknown"));
  EXPECT_THAT(warning([](Record& r) { r.conditions.board_throttle_flags = 0x40004; }),
              HasSubstr("throttled its clock during the race"));
}

TEST(Warnings, DriftIsGivenWithEarlyAndLateMedians) {
  Row row = timed_row("a", 1e-3);
  for (Slice& slice : row.slices) {
    if (slice.generation >= 2) slice.samples_ns.assign(10, 1'500'000);
  }
  EXPECT_THAT(concluded({row}).warnings,
              ElementsAre(HasSubstr("1.00 ms early in its race and 1.50 ms late")));
}

TEST(RecordJson, NothingIsLostAndTheVerdictCanBeRecomputed) {
  const std::string json =
      json_of(concluded({timed_row("a", 2e-3), timed_row("b \"é\"", 1e-3), Row{.status = Status::timeout}}));
  Record record = parse_record(json);
  EXPECT_EQ(json_of(record), json);
  record.results[0].rank = Rank::best;
  conclude(record);
  EXPECT_EQ(json_of(record), json);
}

TEST(RecordJson, InfinityAndBrokenTextLeaveItValid) {
  Row row = timed_row("\xff", 1e-3);
  row.agreement->max_abs = HUGE_VAL;
  EXPECT_EQ(parse_record(json_of(concluded({row}))).results.at(0).backend, "\uFFFD");
}

TEST(RecordJson, OtherFilesAreRefusedWithTheReason) {
  EXPECT_THAT(refusal([] { parse_record(R"({"schema": 99, "results": []})"); }),
              HasSubstr("upgrade bakeoff"));
  EXPECT_THAT(refusal([] { parse_record("[1]"); }), HasSubstr("not a bakeoff record"));
  EXPECT_THAT(refusal([] { parse_record(R"({"results": [{"status": "new"}], "schema": 99})"); }),
              HasSubstr("upgrade bakeoff"));
  EXPECT_THAT(refusal([] { parse_record(R"({"results": [{"status": "new"}], "schema": 1})"); }),
              HasSubstr("unknown word"));
  for (const char* text :
       {"null", "{}", R"({"schema": 1})", R"({"results": []})", R"({"schema": 1, "results": {}})",
        R"({"schema": 1, "results": [null]})", R"({"schema": 1, "results": [], "name": []})",
        R"({"schema": 1, "results": []} x)"})
    EXPECT_THAT(refusal([&] { parse_record(text); }), HasSubstr("not a bakeoff record")) << text;
  EXPECT_THAT(refusal([] { parse_record(R"({"x": )" + std::string(100'000, '[')); }), HasSubstr("nested"));
}

TEST(RecordJson, ANumberThatItsFieldCannotHoldIsRefused) {
  const auto with = [](const std::string& field) {
    return parse_record(R"({"schema": 1, "workloads": [{}], "results": [{)" + field + "}]}");
  };
  for (const char* field : {R"("peak_bytes": 2.5e22)", R"("peak_bytes": -1)", R"("threads": 4294967297)"})
    EXPECT_THAT(refusal([&] { with(field); }), HasSubstr("out of range")) << field;
  EXPECT_EQ(with(R"("peak_bytes": 18446744073709551615)").results.at(0).peak_bytes, UINT64_MAX);
  EXPECT_EQ(with(R"("threads": 2.0)").results.at(0).threads, 2);
}

TEST(RecordJson, NullAndUnknownFieldsChangeNothing) {
  const Record record = parse_record(R"({"name": "kept", "later": {"name": "no", "results": [[1], {}]},
      "workloads": [{}], "schema": 1, "results": [{"threads": null, "rank": null, "later": [{"threads": 9}]}]})");
  EXPECT_EQ(record.name, "kept");
  ASSERT_EQ(record.results.size(), 1);
  EXPECT_EQ(record.results[0].threads, Row{}.threads);
  EXPECT_FALSE(record.results[0].rank);
}

TEST(RecordJson, DamageIsRefusedOrHarmless) {
  Row row = timed_row("a", 1e-3, 0, 1, 1);
  row.slices.resize(2);
  expect_parsed_or_refused(json_of(concluded({row})), [](const std::string& text) {
    Record record = parse_record(text);
    conclude(record);
  });
}

}  // namespace
}  // namespace bakeoff
