#include <cmath>
#include <set>

#include "base/core/random.hpp"
#include "commands/repair/fewest.hpp"
#include "inputs/workload/split.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

/// A chain of tensors called a, b, c and so on, each of one value.
Trace chain(const std::vector<float>& values, float output = 1) {
  Trace trace{.plain = {output}, .exposed = {values.back()}};
  for (const float value : values) {
    const std::string name(1, static_cast<char>('a' + trace.tensors.size()));
    const auto inputs = trace.tensors.empty() ? std::vector<std::string>{} : trace.tensors.back().names;
    trace.tensors.push_back({{name}, "layer " + name, "Op", inputs, {1}, {value}, 1, std::isfinite(value)});
  }
  return trace;
}

TEST(Divergence, BlamesTheLayerThatAddsErrorAndNotThoseThatInheritIt) {
  const Divergence found = find_divergence(chain({1, 1, 1, 1}), chain({1, 1.25F, 1.25F, 2}, 2), 0.1);
  EXPECT_EQ(found.first->tensor, "b");
  EXPECT_THAT(found.worst, ElementsAre(testing::Field(&TensorError::tensor, "d"),
                                       testing::Field(&TensorError::tensor, "b")));
  EXPECT_FALSE(found.vanishes);
}

TEST(Divergence, TellsOverflowFromError) {
  EXPECT_TRUE(find_divergence(chain({1, 1}), chain({1, HUGE_VALF}), 0.1).first->overflows);
}

TEST(Divergence, SaysWhenLookingCuresIt) {
  const Divergence found = find_divergence(chain({1, 1}), chain({1, 1}, 2), 0.1);
  EXPECT_TRUE(found.vanishes);
  EXPECT_FALSE(found.first);
}

/// Layers whose errors add up, against a limit of 1.
WayOut search(const std::vector<double>& errors, int most_trials = 1000,
              const std::vector<double>& work = {}) {
  Layers layers;
  for (std::size_t i = 0; i < errors.size(); ++i) layers.push_back(std::to_string(i));
  const auto error = [&](const Layers& kept) {
    double sum = 0;
    for (std::size_t i = 0; i < errors.size(); ++i)
      sum += std::ranges::count(kept, layers[i]) > 0 ? 0 : errors[i];
    return sum;
  };
  return fewest_layers(layers, work,
                       {[&](const std::vector<Layers>& sets) {
                          std::vector<std::optional<double>> found(sets.size());
                          std::ranges::transform(sets, found.begin(), error);
                          return found;
                        },
                        [&](const Layers& kept) {
                          --most_trials;
                          return error(kept) <= 1;
                        },
                        [&] { return most_trials <= 0; }});
}

TEST(Fewest, KeepsTheWorstAndNoMore) {
  EXPECT_THAT(search({0.3, 5, 0.2, 0.6, 0.4}).kept, ElementsAre("1", "3"));
}

TEST(Fewest, TwoCheapLayersAreKeptBeforeOneCostlyOneThatHarmsMore) {
  const std::vector<double> errors{0.8, 0.4, 0.4, 0.1};
  EXPECT_THAT(search(errors).kept, ElementsAre("0"));
  EXPECT_THAT(search(errors, 1000, {1000, 1, 1, 1000}).kept, ElementsAre("1", "2"));
}

TEST(Fewest, TheSaferSetLeavesHalfTheError) {
  const WayOut way = search({0.2, 5, 0.3, 0.1, 0.25});
  EXPECT_THAT(way.kept, ElementsAre("1"));
  EXPECT_THAT(way.safer, ElementsAre("1", "2", "4"));
}

TEST(Fewest, FindsTwoCulpritsAmongAHundredInFewTrials) {
  std::vector<double> errors(100, 0.005);
  errors[17] = errors[83] = 3;
  const WayOut way = search(errors);
  EXPECT_THAT(way.kept, ElementsAre("17", "83"));
  EXPECT_LT(way.trials, 45);
}

TEST(Fewest, ASearchThatIsCutShortKeepsItsRankingAndWhatHasPassed) {
  const std::vector<double> errors{0.1, 5, 0.1, 0.1, 0.1, 0.1};
  const WayOut none = search(errors, 0), some = search(errors, 1);
  EXPECT_EQ(none.errors.front().layers, "1");
  EXPECT_THAT(none.obstacle, HasSubstr("--time-limit"));
  EXPECT_TRUE(some.cut_short);
  EXPECT_THAT(some.kept, ElementsAre("0", "1", "2"));
}

TEST(Fewest, AModelAllInFloatIsNoWayOut) {
  EXPECT_THAT(search({2, 2, 2}).obstacle, HasSubstr("fails even"));
  EXPECT_THAT(search({2}).obstacle, HasSubstr("single layer"));
}

TEST(Split, EverySampleGoesToOnePartWithItsLabel) {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t total = 2 + random.below(40), count = 1 + random.below(total - 1);
    Given given{.labels = Labels{}};
    std::vector<double> values;
    for (std::int64_t sample = 0; sample < static_cast<std::int64_t>(total); ++sample) {
      values.insert(values.end(), 3, static_cast<double>(sample));
      given.labels->classes.push_back(sample);
    }
    given.inputs.push_back({.samples = Array::of(floats({static_cast<std::int64_t>(total), 3}, values))});
    const auto [drawn, rest] = split_samples(given, count, random.below(99));
    ASSERT_EQ(sample_count(drawn), count);

    std::multiset<std::int64_t> seen;
    for (const Given* part : {&drawn, &rest}) {
      const Tensor samples = part->inputs[0].samples->whole();
      for (std::size_t i = 0; i < samples.size(); ++i) ASSERT_EQ(samples.at(i), part->labels->classes[i / 3]);
      seen.insert(part->labels->classes.begin(), part->labels->classes.end());
    }
    ASSERT_THAT(seen, testing::ElementsAreArray(given.labels->classes));
  }
}

}  // namespace
}  // namespace bakeoff
