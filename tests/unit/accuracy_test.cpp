#include "check/accuracy.hpp"

#include <cmath>

#include "core/random.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

Labels classes(std::vector<std::int64_t> values) { return {.classes = std::move(values)}; }
Tensor numbers(const std::vector<double>& values) {
  return Tensor::of(DType::int64, {std::ssize(values)}, values);
}

Scorecard card_for(const Labels& labels, const Tensor& output) {
  Scorecard card(labels, {output}, output.shape[0]);
  card.add(output);
  return card;
}

Accuracy score(const Labels& labels, const Tensor& output) { return card_for(labels, output).result(); }

TEST(Accuracy, ProbabilitiesTheirLogsAndLogitsGiveOneLoss) {
  const double low = std::log(0.25), high = std::log(0.75);
  for (const Tensor& output :
       {floats({2, 2}, {0.25, 0.75, 0.25, 0.75}), floats({2, 2}, {low, high, low, high}),
        floats({2, 2}, {low + 9, high + 9, low - 3, high - 3})}) {
    const Accuracy accuracy = score(classes({1, 0}), output);
    EXPECT_EQ(accuracy.top1, 0.5);
    EXPECT_NEAR(accuracy.loss.value(), -(low + high) / 2, 1e-6);
    EXPECT_FALSE(accuracy.top5);
  }
}

TEST(Accuracy, TopFiveCountsTheFifthAndNotTheSixth) {
  EXPECT_EQ(score(classes({4}), floats({1, 6}, {6, 5, 4, 3, 2, 1})).top5, 1);
  EXPECT_EQ(score(classes({5}), floats({1, 6}, {6, 5, 4, 3, 2, 1})).top5, 0);
}

TEST(Accuracy, EqualScoresAndNanWinNothing) {
  EXPECT_EQ(score(classes({1}), floats({1, 2}, {0, 0})).top1, 0);
  EXPECT_EQ(score(classes({0}), floats({1, 2}, {std::nan(""), 0})).top1, 0);
}

TEST(Accuracy, SamplesThatOnlyFillTheLastBatchDoNotCount) {
  EXPECT_EQ(score(classes({3}), numbers({3, 9})).top1, 1);
}

TEST(Accuracy, NamesAreComparedWithANameOutput) {
  EXPECT_EQ(score({{0, 1}, {"cat", "dog"}, Numbering::none}, Tensor::of_strings({2}, {"cat", "cow"})).top1,
            0.5);
}

TEST(Accuracy, FlipsAreListedByTheirPlaceInTheUsersData) {
  const Labels labels{{0, 0, 1, 2}, {"cat", "dog", "cow"}, Numbering::given, {10, 20, 30, 40}};
  const Scorecard reference = card_for(labels, numbers({0, 0, 0, 0}));
  const AccuracyChange change = card_for(labels, numbers({0, 1, 1, 1})).result(&reference).change.value();
  EXPECT_EQ(std::tuple(change.flipped, change.lost, change.gained), std::tuple(3, 1, 1));
  EXPECT_EQ(change.top1.value, 0);
  const Flip& flip = change.flips.at(2);
  EXPECT_EQ(std::tuple(flip.sample, flip.label, flip.reference, flip.answer),
            std::tuple("40", "cow", "cat", "dog"));
}

TEST(Accuracy, TheIntervalOnAChangeCoversTheTruth) {
  Random random(1);
  for (const auto& [samples, gain, loss] : {std::tuple(50, 0.02, 0.1), std::tuple(1000, 0.002, 0.004)}) {
    int covered = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::uint64_t gained = 0, lost = 0;
      for (int sample = 0; sample < samples; ++sample) {
        const double draw = random.uniform();
        gained += draw < gain ? 1 : 0;
        lost += draw > 1 - loss ? 1 : 0;
      }
      const Interval interval = paired_share_change(gained, lost, static_cast<std::uint64_t>(samples));
      covered += interval.low <= gain - loss && gain - loss <= interval.high ? 1 : 0;
    }
    EXPECT_THAT(covered, testing::AllOf(testing::Ge(935), testing::Le(990))) << samples;
  }
}

TEST(Accuracy, TheIntervalOnAMeanIsStudents) {
  // t(0.975, 2) is 4.3027, and the standard error of 1, 2 and 3 is 0.57735.
  EXPECT_NEAR(mean_interval({1, 2, 3}).value().high, 2 + 4.3027 * 0.57735, 1e-4);
  EXPECT_FALSE(mean_interval({1, std::nan("")}));
}

TEST(Answers, ConfidenceNeedsALeadInLikelihoodAndInScale) {
  using Scores = std::vector<double>;
  EXPECT_TRUE(is_confident(Scores{0.8, 0.1, 0.1}));
  EXPECT_FALSE(is_confident(Scores{0.6, 0.3, 0.1}));
  EXPECT_TRUE(is_confident(Scores{5, 1, -2}));
  EXPECT_FALSE(is_confident(Scores{5000, 4990, -2000}));
}

TEST(Accuracy, LabelsThatDoNotFitAreRefused) {
  EXPECT_THAT(refusal([] {
                score({{0}, {"cat"}, Numbering::alphabetical}, floats({1, 2}, {0, 1}));
              }),
              HasSubstr("1 class folder and the model has 2"));
  EXPECT_THAT(refusal([] {
                score(classes({0, 2}), floats({1, 2}, {0, 1}));
              }),
              HasSubstr("sample 2 has class 2"));
  EXPECT_THAT(refusal([] {
                score(classes({0}), floats({1, 2, 2}, {0, 1, 2, 3}));
              }),
              HasSubstr("the model has none"));
}

}  // namespace
}  // namespace bakeoff
