#include "check/accuracy.hpp"

#include <cmath>

#include "support.hpp"

namespace bakeoff {
namespace {

Tensor classes(const std::vector<double>& values) {
  return Tensor::of(DType::int64, {std::ssize(values)}, values);
}

Accuracy score(const Tensor& labels, const Tensor& output) {
  Scorecard card(labels);
  card.add({output}, output.shape[0]);
  return card.result();
}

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
  EXPECT_EQ(score(classes({3}), classes({3, 9})).top1, 1);
}

TEST(Accuracy, NamesAreComparedWithANameOutput) {
  EXPECT_EQ(score(Tensor::of_strings({2}, {"cat", "dog"}), Tensor::of_strings({2}, {"cat", "cow"})).top1,
            0.5);
}

TEST(Accuracy, LabelsThatDoNotFitAreRefused) {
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
