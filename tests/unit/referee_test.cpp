// Seeded simulations of the whole stopping procedure.
#include "base/stats/referee.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "support.hpp"

namespace bakeoff {
namespace {

/// A machine's noise. Spreads and effects are on the log scale.
struct World {
  const char* name = "";
  double launch_spread = 0.01;
  double slow_launch_share = 0;  ///< Of launches, those that are 6% slower for their whole life.
  double slice_spread = 0.02;
  double outlier_share = 0;  ///< Of slices, those that take up to three times as long.
  double drift = 0;          ///< The step of a random walk, for each slice.
  double burst_share = 0;    ///< Of slices, those at which a load of +50% starts or ends.
  double launch_s = 0.2;
};

constexpr World calm{.name = "calm"};
constexpr World drifting{.name = "drifting", .drift = 0.01};
constexpr World bursty{.name = "bursty", .outlier_share = 0.05, .burst_share = 0.08};
constexpr World two_humped{.name = "two_humped", .slow_launch_share = 0.125};
constexpr World rough{
    .name = "rough", .slow_launch_share = 0.125, .outlier_share = 0.05, .drift = 0.01, .burst_share = 0.08};

TEST(Referee, APairThatAGateHoldsRacesOnThoughBothHaveLost) {
  const auto second_generation = [](bool is_held) {
    Referee referee(3, effort_named("normal").value(), {.margin = 0.05}, HUGE_VAL);
    if (is_held) referee.hold(2, 1);
    referee.next_generation();
    referee.launched(0.1);
    while (!referee.next_round().empty())
      referee.add_round({std::log(1e-3), std::log(2e-3), std::log(2.2e-3)}, 0.01);
    return referee.next_generation();
  };
  EXPECT_THAT(second_generation(false), Not(testing::Contains(2)));
  EXPECT_THAT(second_generation(true), testing::IsSupersetOf({1, 2}));
}

TEST(Referee, ThoseWhomOnlyADoubtedCandidateBeatsRaceOn) {
  Referee referee(3, effort_named("normal").value(), {}, HUGE_VAL);
  referee.doubt(0);
  referee.next_generation();
  referee.launched(100);
  while (!referee.next_round().empty())
    referee.add_round({std::log(1e-6), std::log(1e-3), std::log(1e-3)}, 0.01);
  EXPECT_THAT(referee.next_generation(), ElementsAre(1, 2));
}

Judging usual_judging() { return judging_for(effort_named("normal").value()); }

struct Played {
  std::vector<Generation> generations;
  double seconds = 0;
  bool cut_short = false;
};

Played play(const World& world, const std::vector<double>& times_s, Random& random,
            const char* effort_name = "normal", double limit_s = HUGE_VAL, bool is_gated = false) {
  const auto normal = [&] {
    return std::sqrt(-2 * std::log(1 - random.uniform())) * std::cos(2 * std::numbers::pi * random.uniform());
  };
  const Effort effort = effort_named(effort_name).value();
  Judging judging = judging_for(effort);
  if (is_gated) judging.margin = 0.05;
  Referee referee(times_s.size(), effort, judging, limit_s);
  if (is_gated) referee.hold(1, 0);
  double seconds = 0;
  double level = 0;
  bool loaded = false;
  for (auto field = referee.next_generation(); !field.empty(); field = referee.next_generation()) {
    std::vector<double> launch(times_s.size());
    for (double& effect : launch)
      effect = world.launch_spread * normal() + (random.uniform() < world.slow_launch_share ? 0.06 : 0);
    referee.launched(world.launch_s * static_cast<double>(field.size()));
    seconds += world.launch_s * static_cast<double>(field.size());
    for (auto running = referee.next_round(); !running.empty(); running = referee.next_round()) {
      Round round(times_s.size(), std::nan(""));
      double round_s = 0;
      for (const std::size_t candidate : random.shuffled(running)) {
        level += world.drift * normal();
        loaded = loaded != (random.uniform() < world.burst_share);
        const double outlier = random.uniform() < world.outlier_share ? random.uniform() * std::log(3.0) : 0;
        round[candidate] = std::log(times_s[candidate]) + launch[candidate] + level + (loaded ? 0.4 : 0) +
                           outlier + world.slice_spread * normal();
        round_s += std::max(0.012, times_s[candidate]);
      }
      referee.add_round(std::move(round), round_s);
      seconds += round_s;
    }
  }
  return {referee.generations(), seconds, referee.cut_short()};
}

struct Shares {
  double covered = 0;     ///< The second's interval against the first holds the true ratio.
  double any_slower = 0;  ///< Somebody is ranked slower.
  double first_wins = 0;  ///< The first is best, and all others are slower.
  double wrong_tie = 0;   ///< The first two are called a tie.
};

Shares simulate(const World& world, const std::vector<double>& times_s, int races) {
  Random random(5);
  std::vector<std::size_t> field(times_s.size());
  std::iota(field.begin(), field.end(), 0);
  Shares shares;
  const double one = 1.0 / races;
  for (int race = 0; race < races; ++race) {
    const Played played = play(world, times_s, random);
    const Standings standings(played.generations, field.size(), usual_judging());
    const Comparison pair = standings.compare(1, 0).value();
    const std::size_t best = standings.leader(standings.unbeaten(field));
    const auto slower = std::ranges::count_if(field, [&](std::size_t candidate) {
      return standings.rank_in(field, candidate, best) == Rank::slower;
    });
    if (std::abs(pair.estimate - std::log(times_s[1] / times_s[0])) <= pair.half_width) shares.covered += one;
    if (slower > 0) shares.any_slower += one;
    if (best == 0 && slower + 1 == std::ssize(field)) shares.first_wins += one;
    if (pair.outcome == Outcome::tie) shares.wrong_tie += one;
  }
  return shares;
}

class Simulated : public testing::TestWithParam<const World*> {};
INSTANTIATE_TEST_SUITE_P(Worlds, Simulated, testing::Values(&calm, &drifting, &bursty, &two_humped, &rough),
                         [](const auto& world) { return world.param->name; });

TEST_P(Simulated, TwinsAreCoveredAndRarelyHaveAWinner) {
  const Shares shares = simulate(*GetParam(), {1e-3, 1e-3}, 600);
  EXPECT_GE(shares.covered, 0.95);
  EXPECT_LE(shares.any_slower, 0.01);
}

TEST_P(Simulated, SixEqualCandidatesRarelyHaveALoser) {
  EXPECT_LE(simulate(*GetParam(), std::vector(6, 1e-3), 100).any_slower, 0.02);
}

TEST_P(Simulated, AGateOfFivePercentPassesAnEqualModelAndNeverTenPercentMore) {
  const auto passed = [](double factor) {
    Random random(7);
    int count = 0;
    for (int race = 0; race < 200; ++race) {
      const Played played = play(*GetParam(), {1e-3, factor * 1e-3}, random, "quick", HUGE_VAL, true);
      const Comparison pair = Standings(played.generations, 2, usual_judging()).compare(1, 0).value();
      count += pair.estimate + pair.half_width <= std::log(1.05) ? 1 : 0;
    }
    return count;
  };
  EXPECT_GE(passed(1), 190);
  EXPECT_EQ(passed(1.1), 0);
}

TEST_P(Simulated, ATenPercentGapIsFoundAndCovered) {
  const Shares shares = simulate(*GetParam(), {1e-3, 1.1e-3}, 600);
  EXPECT_GE(shares.first_wins, 0.95);
  EXPECT_GE(shares.covered, 0.95);
  EXPECT_EQ(shares.wrong_tie, 0);
}

std::size_t slices_of(const Played& played, std::size_t candidate) {
  std::size_t slices = 0;
  for (const Generation& generation : played.generations) {
    for (const Round& round : generation.rounds) slices += std::isnan(round[candidate]) ? 0 : 1;
  }
  return slices;
}

TEST(Referee, ABeatenCandidateIsDroppedWhileTheCloseOnesGoOn) {
  Random random(6);
  const Played played = play(calm, {1e-3, 1e-3, 2e-3}, random);
  EXPECT_GE(played.generations.size(), 3);
  EXPECT_EQ(slices_of(played, 2), played.generations[0].rounds.size());
}

TEST(Referee, AFarSlowerCostlyCandidateGetsOneSlice) {
  Random random(7);
  EXPECT_EQ(slices_of(play(calm, {1e-2, 1e-2, 5}, random), 2), 1);
}

TEST(Referee, OnABusyMachineNoCandidateThatIsFarSlowerLeavesUnranked) {
  Random random(12);
  const World busy{.slice_spread = 0.35, .outlier_share = 0.3};
  for (int race = 0; race < 300; ++race) {
    const Played played = play(busy, {0.033, 0.383, 0.04}, random, "quick");
    ASSERT_EQ(Standings(played.generations, 3, usual_judging()).rank_in({0, 1, 2}, 1, 0), Rank::slower)
        << race;
  }
}

TEST(Referee, OnABusyMachineCostlyTwinsRarelyHaveAWinner) {
  EXPECT_LE(simulate({.slice_spread = 0.35, .outlier_share = 0.3}, {0.2, 0.2}, 600).any_slower, 0.01);
}

TEST(Referee, TheLeadOverTheRunnerUpAndTheBaselineIsKnownToFivePercent) {
  Random random(8);
  for (int race = 0; race < 50; ++race) {
    const Played played = play(bursty, {9e-3, 1e-3, 2e-3, 4e-3}, random);
    const Standings standings(played.generations, 4, usual_judging());
    ASSERT_LE(standings.compare(0, 1)->half_width, std::log(1.05));
    ASSERT_LE(standings.compare(2, 1)->half_width, std::log(1.05));
  }
}

TEST(Referee, CostlyLaunchesAreRepeatedOnlyForAnOpenPair) {
  Random random(9);
  const World costly{.launch_s = 6};
  EXPECT_EQ(play(costly, {1e-3, 2e-3}, random).generations.size(), 1);
  EXPECT_EQ(play(costly, {1e-3, 1e-3}, random).generations.size(), 3);
}

TEST(Referee, AnUnresolvablePairEndsWithTheBudget) {
  Random random(10);
  EXPECT_LE(play(calm, {1e-3, 1.03e-3}, random).seconds, 10.5);
  EXPECT_LE(play(calm, {1e-3, 1.03e-3}, random, "quick").seconds, 2.1);
  EXPECT_GE(play(calm, {1e-3, 1.2e-3}, random, "thorough").generations.size(), 6);
}

TEST(Referee, AGapThatCanNeitherBeRankedNorChangeTheDecisionIsNotPursued) {
  Random random(13);
  EXPECT_EQ(play({.launch_spread = 0, .slice_spread = 0.002}, {1e-3, 1.03e-3}, random).generations.size(), 3);
}

TEST(Referee, SteadyRoundsEndAGenerationHoweverLongItsLaunchesTook) {
  Random random(14);
  EXPECT_EQ(slices_of(play({.slice_spread = 0.002, .launch_s = 1}, {1e-3, 2e-3}, random), 1), 30);
  EXPECT_GT(slices_of(play({.slice_spread = 0.2, .launch_s = 0.8}, {1e-3, 1.1e-3}, random), 1), 60);
}

TEST(Referee, ATimeLimitCutsTheRaceShortButLeavesAResult) {
  Random random(11);
  const Played played = play(calm, {1e-3, 1e-3}, random, "normal", 0.1);
  EXPECT_TRUE(played.cut_short);
  EXPECT_EQ(slices_of(played, 0), 3);
}

TEST(Referee, ADisqualifiedCandidateBeatsNobodyAndIsNotRelaunched) {
  Referee referee(3, effort_named("normal").value(), {}, HUGE_VAL);
  referee.disqualify(0);
  EXPECT_EQ(referee.next_generation().size(), 3);
  referee.launched(0.1);
  while (!referee.next_round().empty()) referee.add_round({-9, -7, -7}, 0.02);
  EXPECT_THAT(referee.next_generation(), ElementsAre(1, 2));
}

}  // namespace
}  // namespace bakeoff
