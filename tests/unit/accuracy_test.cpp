#include "tasks/classifier/scorecard.hpp"

#include <cmath>

#include <numeric>
#include "base/core/random.hpp"
#include "support.hpp"
#include "tasks/classifier/binding.hpp"
#include "tasks/classifier/scores.hpp"

namespace bakeoff {
namespace {

Labels classes(std::vector<std::int64_t> values) { return {.classes = std::move(values)}; }
Tensor numbers(const std::vector<double>& values) {
  return Tensor::of(DType::int64, {std::ssize(values)}, values);
}

std::vector<Binding> bindings_to(const Labels& labels, const Tensor& output) {
  ScoredOutput scored{.name = "y"};
  return bindings_for(labels, describe_answers(scored, output, output.shape[0])
                                  ? std::vector{scored}
                                  : std::vector<ScoredOutput>{});
}

Scorecard card_for(Labels& labels, const Tensor& output) {
  labels = bound(labels, bindings_to(labels, output).front());
  Answers marks;
  while (marks.size() < labels.size())
    marks.push_back(mark_class(labels, marks.size(), Array::of(output).rows(marks.size(), 1)));
  return {labels, marks};
}

Accuracy score(Labels labels, const Tensor& output) { return card_for(labels, output).result(); }

std::string doubt_about(const std::vector<double>& given, const std::vector<double>& answers) {
  Labels labels = classes({given.begin(), given.end()});
  return card_for(labels, numbers(answers)).doubt();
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
  EXPECT_EQ(score(classes({3}), numbers({3, 9})).top1, 1);
}

TEST(Accuracy, NamesAreComparedWithANameOutput) {
  EXPECT_EQ(score({{0, 1}, {"cat", "dog"}, LabelForm::words}, Tensor::of_strings({2}, {"cat", "cow"})).top1,
            0.5);
}

TEST(Accuracy, FlipsAreListedByTheirPlaceInTheUsersData) {
  Labels labels{{0, 0, 1, 2}, {"cat", "dog", "cow"}, LabelForm::named, {10, 20, 30, 40}};
  const Scorecard reference = card_for(labels, numbers({0, 0, 0, 0}));
  const AccuracyChange change = card_for(labels, numbers({0, 1, 1, 1})).result(&reference).change.value();
  EXPECT_EQ(std::tuple(change.flipped, change.lost, change.gained), std::tuple(3, 1, 1));
  EXPECT_EQ(change.value.value, 0);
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

TEST(Accuracy, LogitsThatSumToOneInOneSampleAreStillLogits) {
  const double expected = (std::log1p(std::exp(-0.5)) + std::log1p(std::exp(-5))) / 2;
  EXPECT_NEAR(score(classes({1, 1}), floats({2, 2}, {0.25, 0.75, -2, 3})).loss.value(), expected, 1e-6);
}

TEST(Accuracy, TheBootstrapsIntervalsCoverTheTruthAndPairingNarrowsThem) {
  Random random(2);
  int covered = 0, change_covered = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> before(60), after;
    for (double& value : before) after.push_back((value = random.uniform()) + random.uniform() / 10);
    const auto mean_under = [](const std::vector<double>& values) -> Statistic {
      return [&values](std::span<const double> weights) {
        return std::vector{std::inner_product(values.begin(), values.end(), weights.begin(), 0.0) / 60};
      };
    };
    const Estimate found = bootstrap(60, mean_under(after), mean_under(before)).front();
    covered += found.own.low < 0.55 && 0.55 < found.own.high ? 1 : 0;
    change_covered += found.change->low < 0.05 && 0.05 < found.change->high ? 1 : 0;
    EXPECT_LT(5 * (found.change->high - found.change->low), found.own.high - found.own.low);
  }
  EXPECT_THAT((std::array{covered, change_covered}),
              testing::Each(testing::AllOf(testing::Ge(180), testing::Le(198))));
}

TEST(Accuracy, AFigureThatRestsOnOneSampleHasNoInterval) {
  const auto of_first = [](std::span<const double> weights) {
    return std::vector{weights[0] > 0 ? 0.5 : NAN};
  };
  EXPECT_EQ(bootstrap(50, of_first).front().own.high, HUGE_VAL);
}

TEST(Accuracy, LabelsThatDoNotFitAreRefused) {
  const auto why = [](const Labels& labels, const Tensor& output) {
    return refusal([&] { bindings_to(labels, output); });
  };
  EXPECT_THAT(why({{0}, {"cat"}, LabelForm::folders}, floats({1, 3}, {0, 1, 2})),
              HasSubstr("1 class folder, and output \"y\" has 3"));
  EXPECT_THAT(why(classes({0, 1, 2}), floats({1, 2}, {0, 1})), HasSubstr("sample 3 has class 2"));
  EXPECT_THAT(why(classes({0}), floats({1, 2, 2}, {0, 1, 2, 3})), HasSubstr("the model has none"));
}

TEST(Accuracy, ALoneLogitIsScoredAtZero) {
  const Accuracy accuracy = score(classes({1, 0, 0}), floats({3, 1}, {0.25, -3, 2}));
  EXPECT_NEAR(accuracy.value, 2.0 / 3, 1e-12);
  EXPECT_NEAR(accuracy.loss.value(),
              (std::log1p(std::exp(-0.25)) + std::log1p(std::exp(-3)) + std::log1p(std::exp(2))) / 3, 1e-6);
}

TEST(Accuracy, ChanceCountsHowCommonEachClassIs) {
  std::vector<double> labels(400), unrelated(400);
  for (std::size_t i = 0; i < 400; i += 10) labels[i] = unrelated[i + 1] = 1;
  EXPECT_THAT(doubt_about(labels, unrelated), HasSubstr("(80.0% against 82.0%)"));
  EXPECT_EQ(doubt_about(labels, labels), "");
  EXPECT_EQ(doubt_about({0, 1}, {0, 0}), "");
}

TEST(Accuracy, TwoClassesThatTradePlacesAreNoticedAmongRightOnes) {
  std::vector<double> labels, answers;
  for (int i = 0; i < 100; ++i) {
    labels.push_back(i % 10);
    answers.push_back(i % 10 < 2 ? 1 - i % 10 : i % 10);
  }
  EXPECT_THAT(doubt_about(labels, answers), HasSubstr("numbers its classes otherwise"));
}

TEST(Accuracy, TheBinomialTailIsSciPys) {
  EXPECT_NEAR(chance_of_at_least(7, 7, 0.5), 1.0 / 128, 1e-12);
  EXPECT_NEAR(chance_of_at_least(3, 10, 0.1), 0.0701908264, 1e-9);
}

}  // namespace
}  // namespace bakeoff
