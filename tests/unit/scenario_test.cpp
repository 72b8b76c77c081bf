#include "base/core/scenario.hpp"

#include <sstream>

#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "record_fixture.hpp"
#include "results/decide/scores.hpp"
#include "results/store/json.hpp"
#include "worker/timing/traffic.hpp"

namespace bakeoff {
namespace {

using testing::HasSubstr;

/// A model and its world: calls and sleeps are all that move the clock.
struct Served {
  std::function<std::int64_t(std::int64_t call)> cost_ns;
  std::int64_t calls = 0, now_ns = 0, slept_ns = 0;
  void run() { now_ns += cost_ns(calls++); }
  static bool restore_inputs() { return false; }
};

struct ServedClock {
  Served* world;
  std::int64_t now_ns() const { return world->now_ns; }
  double cpu_s() const { return static_cast<double>(world->now_ns) * 1e-9; }  // As if a pool always spun.
  void sleep_until_ns(std::int64_t time_ns) const {
    world->slept_ns += std::max<std::int64_t>(0, time_ns - world->now_ns);
    world->now_ns = std::max(world->now_ns, time_ns);
  }
};

Reply serve_slice(Served& world, const TrafficRequest& request) {
  Traffic<ServedClock> traffic(request, 1, {&world});
  traffic.warm(world);
  traffic.drive(world, 0);
  return traffic.finish();
}

double quantile_ms(const std::vector<std::int64_t>& times_ns, double probability) {
  return quantile({times_ns.begin(), times_ns.end()}, probability) / 1e6;
}

TEST(Traffic, PacedCallsKeepTheirRateAndTheGapsAreOutsideTheClock) {
  Served world{[](std::int64_t) { return 2'000'000; }};
  const Reply reply = serve_slice(world, {.rate = 50, .calls = 5, .window_s = 1});
  EXPECT_THAT(reply.samples_ns, testing::AllOf(testing::SizeIs(5), testing::Each(2'000'000)));
  EXPECT_EQ(world.slept_ns, 5 * 18'000'000);
  EXPECT_NEAR(reply.seconds, 5 * 0.02, 1e-9);  // Each call's CPU time has a whole gap's.
}

TEST(Traffic, ThroughputIsWorkOverWallTimeAndNotOneOverTheMedian) {
  Served world{[](std::int64_t call) { return call % 10 == 9 ? 11'000'000 : 1'000'000; }};
  const Reply reply = serve_slice(world, {.lead_s = 0.0105, .window_s = 2});
  EXPECT_NEAR(reply.completed, 1000, 1e-6);
  EXPECT_EQ(reply.samples_ns.size(), 256U);
  EXPECT_EQ(quantile_ms(reply.samples_ns, 0.5), 1);
}

TEST(Traffic, AStallOfOneCallShowsInAServersP99) {
  Served world{[](std::int64_t call) { return call == 500 ? 200'000'000 : 1'000'000; }};
  const Reply reply = serve_slice(world, {.rate = 300, .is_poisson = true, .calls = 1000, .window_s = 100});
  EXPECT_GT(quantile_ms(reply.samples_ns, 0.99), 150);
  EXPECT_EQ(quantile_ms(reply.busy_ns, 0.99), 1);
}

TEST(Traffic, ABacklogIsServedBeforeTheSliceEnds) {
  Served world{[](std::int64_t call) { return call == 15 ? 200'000'000 : 1'000'000; }};
  const Reply reply = serve_slice(world, {.rate = 300, .is_poisson = true, .calls = 10, .window_s = 100});
  EXPECT_GT(reply.samples_ns.size(), 50U);
  EXPECT_LT(reply.samples_ns.back(), 5'000'000);
}

TEST(Traffic, AServerThatCannotKeepUpGivesUpAndCountsThoseWhoWait) {
  Served world{[](std::int64_t) { return 10'000'000; }};
  const Reply reply = serve_slice(world, {.rate = 1000, .is_poisson = true, .calls = 16, .window_s = 1});
  EXPECT_NEAR(static_cast<double>(reply.samples_ns.size()), 1000, 100);
  EXPECT_EQ(std::ranges::count(reply.busy_ns, 10'000'000), 100);
  EXPECT_GT(std::ranges::min(reply.samples_ns), 0);
}

TEST(Traffic, OneSeedGivesEveryCandidateOnePoissonTraceAndTheWaitOfTheory) {
  Served fast{[](std::int64_t) { return 100'000; }}, slow{[](std::int64_t) { return 1'000'000; }};
  const TrafficRequest request{.rate = 500, .is_poisson = true, .seed = 7, .calls = 50'000, .window_s = 1000};
  Reply first = serve_slice(fast, request), second = serve_slice(slow, request);
  first.arrivals_ns.resize(request.calls);
  second.arrivals_ns.resize(request.calls);
  EXPECT_EQ(first.arrivals_ns, second.arrivals_ns);
  // Pollaczek and Khinchine: at half its load, a fixed service time is waited for half as long again.
  EXPECT_NEAR(mean({second.samples_ns.begin(), second.samples_ns.end()}), 1.5e6, 0.03e6);
}

TEST(Queue, TheRateThatHoldsAMeasuredP99IsTheRateItWasMeasuredAt) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Served world{[&](std::int64_t) { return 500'000 + static_cast<std::int64_t>(random.below(1'000'000)); }};
    const double rate = 300 + 50 * static_cast<double>(seed);
    const Reply reply = serve_slice(
        world, {.rate = rate, .is_poisson = true, .seed = seed + 50, .calls = 2000, .window_s = 100});
    const Slice slice{.traffic = SliceTraffic{rate, 0, 0, reply.arrivals_ns, reply.busy_ns}};
    EXPECT_NEAR(held_rate(queries_of({&slice}), 1, quantile_ms(reply.samples_ns, 0.99) / 1e3), rate,
                0.02 * rate);
  }
}

TEST(Queue, ARateIsAtMostTheCapacityAndNoneIfOneCallIsTooSlow) {
  const std::vector<Query> queries(1000, {1, 0.01});
  EXPECT_NEAR(held_rate(queries, 2, 60), 200, 0.1);
  EXPECT_EQ(held_rate(queries, 2, 0.009), 0);
}

TEST(Scenario, FlagsImplyItAndThoseWithoutEffectAreRefused) {
  EXPECT_EQ(choose_scenario({.rate = 30}).pattern, Pattern::paced);
  EXPECT_EQ(choose_scenario({.has_concurrency = true}).goal, Goal::throughput);
  EXPECT_EQ(choose_scenario({.pattern = Pattern::server, .rate = 5}).goal, Goal::p99);
  EXPECT_EQ(choose_scenario({.pattern = Pattern::server, .max_latency_s = 0.1}).goal, Goal::throughput);
  EXPECT_THAT(refusal([] { choose_scenario({.pattern = Pattern::server}); }), HasSubstr("--max-latency"));
  EXPECT_THAT(refusal([] { choose_scenario({.rate = 30, .has_concurrency = true}); }),
              HasSubstr("--concurrency is for"));
  EXPECT_THAT(refusal([] { choose_scenario({.goal = Goal::p90, .has_concurrency = true}); }),
              HasSubstr("does not suit"));
}

TEST(Scenario, TimesTakeUnits) {
  EXPECT_DOUBLE_EQ(parse_seconds("50 ms").value(), 0.05);
  EXPECT_DOUBLE_EQ(parse_seconds("250µs").value(), 250e-6);
  EXPECT_DOUBLE_EQ(parse_seconds("2min").value(), 120);
  EXPECT_FALSE(parse_seconds("ms"));
}

Record ranked_by(Goal goal, std::vector<Row> rows) {
  Record record = concluded(std::move(rows));
  record.method.scenario.goal = goal;
  conclude(record);
  return record;
}

TEST(Scenario, ARareStallLosesAtP99ThoughMostSlicesNeverSeeIt) {
  Row spiky = timed_row("spiky", 1e-3, 0, 4, 40);
  for (Slice& slice : spiky.slices) {
    if (slice.round % 3 == 0) std::fill_n(slice.samples_ns.begin(), 8, 50'000'000);
  }
  const std::vector rows{spiky, timed_row("steady", 2e-3, 0, 4, 40)};
  EXPECT_EQ(ranked_by(Goal::median, rows).results[0].rank, Rank::best);
  const Record record = ranked_by(Goal::p99, rows);
  EXPECT_EQ(record.results[0].rank, Rank::slower);
  EXPECT_THAT(record.decisions.back().text, HasSubstr("Ship steady: 2.00 ms at p99, 25.00× as fast"));
}

TEST(Scenario, ATailWithTooFewCallsIsNotCalledByTheMedian) {
  const Record record =
      ranked_by(Goal::p99, {timed_row("a", 1e-3, 0, 3, 5), timed_row("b", 1.2e-3, 0, 3, 5)});
  EXPECT_EQ(record.results[1].rank, Rank::unresolved);
}

TEST(Scenario, EqualTailsRarelyHaveAWinner) {
  Random random(1);
  int winners = 0;
  for (int race = 0; race < 40; ++race) {
    std::vector rows{timed_row("a", 1e-3, 0, 3, 4), timed_row("b", 1e-3, 0, 3, 4)};
    for (Row& row : rows) {
      for (Slice& slice : row.slices) {
        const double mood = 1 + 0.3 * random.uniform();
        for (auto& sample : slice.samples_ns)
          sample = std::llround(1e6 * mood / std::pow(1 - random.uniform(), 0.3));
      }
    }
    winners += std::ranges::count(ranked_by(Goal::p90, rows).results, Rank::slower, &Row::rank) > 0 ? 1 : 0;
  }
  EXPECT_LE(winners, 2);
}

TEST(Scenario, ASustainedTurnIsRankedWhenHot) {
  Record record = concluded({timed_row("sprinter", 1e-3, 0, 1), timed_row("stayer", 1.5e-3, 0, 1)});
  record.method.scenario = {.pattern = Pattern::sustained, .duration_s = 60};
  for (Row& row : record.results) {
    for (Slice& slice : row.slices) {
      if (row.backend == "sprinter" && slice.round >= 12) std::ranges::fill(slice.samples_ns, 4'000'000);
      slice.traffic = {.window_s = 3,
                       .completed = 3 / slice.median_s(),
                       .temperature_c = 60 + static_cast<double>(slice.round)};
    }
  }
  conclude(record);
  EXPECT_EQ(record.results[0].rank, Rank::slower);
  EXPECT_EQ(record.results[0].service->early_median_s, 1e-3);
  EXPECT_EQ(record.results[0].service->temperature_c, 79);
  EXPECT_NEAR(record.results[0].service->samples_per_s.value(), 250, 1e-6);
}

TEST(Scenario, ARecordWhoseSlicesDoNotSuitItIsRefused) {
  Record record = concluded({timed_row("a", 1e-3)});
  record.method.scenario = {.pattern = Pattern::server, .goal = Goal::p99, .rate = 10};
  std::ostringstream text;
  write_json(text, record);
  EXPECT_THAT(refusal([&] { parse_record(text.str()); }), HasSubstr("damaged slice"));
}

}  // namespace
}  // namespace bakeoff
