#include <cmath>

#include "base/stats/standings.hpp"
#include "base/stats/summary.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

TEST(Summary, StudentQuantilesAreSciPys) {
  // scipy.stats.t.ppf
  EXPECT_NEAR(student_t_quantile(0.975, 2), 4.302652729749462, 1e-9);
  EXPECT_NEAR(student_t_quantile(0.9875, 2), 6.205346816570706, 1e-9);
  EXPECT_NEAR(student_t_quantile(0.9875, 4), 3.4954059325164417, 1e-9);
  EXPECT_NEAR(student_t_quantile(1 - 0.025 / 6, 7), 3.6358074219539374, 1e-9);
  EXPECT_NEAR(student_t_quantile(1 - 0.025 / 40, 3), 11.983763746699363, 1e-9);
  EXPECT_NEAR(student_t_quantile(0.975, 200), 1.9718962236339088, 1e-9);
}

TEST(Summary, QuantilesAndTrimmedMeansAreNumPysAndSciPys) {
  const std::vector<double> values{22, 1, 1000, 4, 7, 2, 11, 16};
  EXPECT_DOUBLE_EQ(median(values), 9);
  EXPECT_NEAR(quantile(values, 0.9), 315.4, 1e-9);
  EXPECT_NEAR(quantile(values, 0.99), 931.54, 1e-9);
  EXPECT_DOUBLE_EQ(trimmed_mean(values).value, 9.5);
  EXPECT_DOUBLE_EQ(trimmed_mean(values).variance, 18.791666666666664);
}

TEST(Summary, QuantilesRiseFromTheLeastValueToTheGreatest) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> values(1 + random.below(20));
    for (double& value : values) value = random.uniform();
    const double probability = random.uniform();
    ASSERT_EQ(quantile(values, 0), std::ranges::min(values));
    ASSERT_EQ(quantile(values, 1), std::ranges::max(values));
    ASSERT_LE(quantile(values, probability / 2), quantile(values, probability));
    ASSERT_EQ(quantile(values, probability), quantile(random.shuffled(values), probability));
  }
}

/// Generations without noise, in which candidate i takes times[i].
std::vector<Generation> steady(std::size_t generations, Round times) {
  for (double& time : times) time = std::log(time);
  return {generations, Generation{std::vector<Round>(20, times)}};
}

Comparison second_over_first(const std::vector<Generation>& generations, const Judging& judging = {}) {
  return Standings(generations, 2, judging).compare(1, 0).value();
}

TEST(Standings, TheIntervalFollowsTheDocumentedFormula) {
  // Three equal generations leave only the prior: s² = 2 × 2 × 0.01² / 4, with 4 degrees of freedom.
  const Comparison comparison = second_over_first(steady(3, {1, 1.5}));
  EXPECT_NEAR(comparison.estimate, std::log(1.5), 1e-12);
  EXPECT_NEAR(comparison.half_width, 3.4954059325164417 * 0.01 / std::sqrt(3), 1e-9);
  EXPECT_EQ(comparison.outcome, Outcome::slower);
}

TEST(Standings, ATieNeedsThreeGenerations) {
  EXPECT_EQ(second_over_first(steady(2, {1, 1})).outcome, Outcome::unresolved);
  EXPECT_EQ(second_over_first(steady(3, {1, 1})).outcome, Outcome::tie);
}

TEST(Standings, AGapAtTheMarginIsNeverResolved) {
  EXPECT_EQ(second_over_first(steady(30, {1, 1.03})).outcome, Outcome::unresolved);
}

TEST(Standings, ThoroughEffortWaitsUnlessTheGapIsAFactorOfTwo) {
  const Judging thorough{.first_verdict_generation = 6};
  EXPECT_EQ(second_over_first(steady(5, {1, 1.5}), thorough).outcome, Outcome::unresolved);
  EXPECT_EQ(second_over_first(steady(6, {1, 1.5}), thorough).outcome, Outcome::slower);
  EXPECT_EQ(second_over_first(steady(1, {1, 5}), thorough).outcome, Outcome::slower);
}

TEST(Standings, TakingTurnsWidensTheInterval) {
  auto generations = steady(3, {1, 1.5});
  const double interleaved = second_over_first(generations).half_width;
  generations[1].interleaved = false;
  EXPECT_GT(second_over_first(generations).half_width, 3 * interleaved);
}

TEST(Standings, ALeadThatExistsOnlyUnderLoadIsNoLead) {
  auto generations = steady(6, {1, 1});
  for (Generation& generation : generations)
    std::fill_n(generation.rounds.begin(), 13, Round{std::log(1.5), std::log(1.8)});
  const Comparison comparison = second_over_first(generations);
  EXPECT_EQ(comparison.outcome, Outcome::unresolved);
  EXPECT_TRUE(comparison.load_dependent);
}

TEST(Standings, ComparisonsAreAntisymmetricAndIgnoreWhatSlowsBoth) {
  Random random(4);
  for (int trial = 0; trial < 50; ++trial) {
    auto generations = steady(1 + random.below(5), {1, 1});
    auto slowed = generations;
    for (std::size_t generation = 0; generation < generations.size(); ++generation) {
      for (std::size_t round = 0; round < 20; ++round) {
        const Round values{random.uniform(), random.uniform()};
        const double load = random.uniform();
        generations[generation].rounds[round] = values;
        slowed[generation].rounds[round] = {values[0] + load, values[1] + load};
      }
    }
    const Comparison backward = Standings(generations, 2, {}).compare(0, 1).value();
    ASSERT_NEAR(second_over_first(generations).estimate, -backward.estimate, 1e-12);
    ASSERT_NEAR(second_over_first(generations).half_width, backward.half_width, 1e-12);
    ASSERT_NEAR(second_over_first(slowed).estimate, -backward.estimate, 1e-12);
  }
}

TEST(Standings, EveryoneIsRankedAgainstTheBest) {
  const auto generations = steady(6, {2, 1.005, 1, 1.03});
  const Standings standings(generations, 4, {});
  ASSERT_EQ(standings.best({0, 1, 2, 3}, {2, 1.005, 1, 1.03}), 2);
  EXPECT_EQ(standings.rank(0, 2), Rank::slower);
  EXPECT_EQ(standings.rank(1, 2), Rank::tie);
  EXPECT_EQ(standings.rank(3, 2), Rank::unresolved);
}

}  // namespace
}  // namespace bakeoff
