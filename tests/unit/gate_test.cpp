#include "tasks/gate/gate.hpp"

#include <cmath>
#include <functional>

#include "base/core/random.hpp"
#include "support.hpp"
#include "tasks/other/drift.hpp"

namespace bakeoff {
namespace {

using Values = std::vector<double>;

Values noise(std::size_t count, double scale, std::uint64_t seed) {
  Random random(seed);
  Values values(count);
  for (double& value : values) value = scale * (2 * random.uniform() - 1);
  return values;
}

Values operator+(Values left, const Values& right) {
  for (std::size_t i = 0; i < left.size(); ++i) left[i] += right[i % right.size()];
  return left;
}

/// It takes all samples through the tasks as one call.
struct GateCase {
  std::string name;
  Shape shape;
  Values want;
  TaskLimits limits;
  std::vector<std::int64_t> labels;
  Doubt doubt;

  Agreement judge(const Values& got) const {
    const Tensors expected{floats(shape, want)}, actual{floats(shape, got)};
    const ModelDescription model{.outputs = {{name}}};
    Given given;
    if (!labels.empty())
      given.labels =
          Labels{.classes = labels, .output = {.name = name, .scores = static_cast<std::size_t>(shape[1])}};
    const Tasks tasks = choose_tasks({model, given, {}, {}, expected, shape[0]});
    const auto each_sample = [&](const Tensor& output, const std::function<Answer(const Sample&)>& read) {
      Answers answers;
      while (std::ssize(answers) < shape[0])
        answers.push_back(read({answers.size(), Array::of(output).rows(answers.size(), 1)}));
      return answers;
    };
    const auto read = [&](const Sample& sample) { return tasks.main().read(sample); };
    const auto mark = [&](const Sample& sample) { return tasks.metric->mark(sample, {}); };

    AgreementCheck check({{name}}, {}, 0);
    check.add(expected, actual);
    Agreement numbers = check.result();
    DriftMeter meter(shape[0], SIZE_MAX);
    if (tasks.main().needs_values()) meter.add(expected[0], actual[0]);
    const Answers before = each_sample(expected[0], read), after = each_sample(actual[0], read);
    const AnswerComparison found =
        compare_answers(tasks.main(), before, after, numbers.outputs[0], meter.result(), limits);
    TaskEvidence evidence{{found.finding}};
    if (tasks.metric) {
      const Answers marks = each_sample(expected[0], mark);
      evidence.accuracy = tasks.metric->score(each_sample(actual[0], mark), &marks);
    }
    numbers.outputs[0].task = found.figures;
    return judge_by_task(numbers, tasks, evidence, limits, doubt);
  }
};

/// Sample k is sure of class k mod 10, and is labelled so.
GateCase sure_classifier(std::size_t samples, bool has_labels = false) {
  GateCase own{"logits", {static_cast<std::int64_t>(samples), 10}, noise(10 * samples, 1, 1)};
  for (std::size_t sample = 0; sample < samples; ++sample) {
    own.want[10 * sample + sample % 10] += 7;
    if (has_labels) own.labels.push_back(static_cast<std::int64_t>(sample % 10));
  }
  return own;
}

/// Makes the first `count` samples near ties, and returns answers in which those go the other way.
Values with_near_ties(GateCase& own, std::size_t count) {
  Values got = own.want;
  for (std::size_t sample = 0; sample < count; ++sample) {
    const double top = own.want[10 * sample + sample % 10];
    own.want[10 * sample + (sample + 1) % 10] = top - 0.01;
    got[10 * sample + (sample + 1) % 10] = top + 0.01;
  }
  return got;
}

TEST(ClassifierGate, OneConfidentFlipAmongManySamplesIsNoHarm) {
  const GateCase own = sure_classifier(400);
  Values got = own.want + noise(4000, 0.3, 2);
  got[1] = 9;
  const Agreement agreement = own.judge(got);
  EXPECT_EQ(std::pair(agreement.verdict, agreement.outputs[0].task->confident_flips),
            std::pair(Verdict::pass, std::uint64_t{1}));
}

TEST(ClassifierGate, FewSamplesCanFailARowButNeverPassIt) {
  const GateCase own = sure_classifier(40);
  EXPECT_EQ(own.judge(own.want).reason,
            "40 samples cannot vouch for a lower precision; give --data at least 200");
  EXPECT_THAT(own.judge(noise(400, 5, 2)).reason, HasSubstr("over the limit of 0.05"));
}

TEST(ClassifierGate, NearTheLimitItAsksForSamplesUntilThereAre768) {
  for (const auto& [samples, verdict] :
       {std::pair(250U, Verdict::inconclusive), std::pair(768U, Verdict::pass)}) {
    GateCase own = sure_classifier(samples);
    const Values got = own.want + noise(own.want.size(), 2, 2);
    own.limits.kl = 1.01 * own.judge(got).outputs[0].task->figures[0].value;
    EXPECT_EQ(own.judge(got).verdict, verdict);
    EXPECT_EQ(own.judge(got).reason.ends_with("about 768 in --data would settle it"),
              verdict != Verdict::pass);
  }
}

TEST(ClassifierGate, FlatScoresProveNothingUnlessLabelsDo) {
  GateCase own = sure_classifier(1000, true);
  for (double& logit : own.want) logit /= 10;
  EXPECT_EQ(own.judge(own.want).verdict, Verdict::pass);
  own.labels.clear();
  EXPECT_THAT(own.judge(own.want).reason, HasSubstr("top probability in output \"logits\" is only 0.18"));
}

TEST(ClassifierGate, AClassThatNoSampleHasCanStillBeLost) {
  GateCase own{"logits", {300, 10}, noise(3000, 8, 1) + Values{0, 0, 0, 0, 0, 0, 0, 0, 0, -30}};
  Values got = own.want + noise(3000, 0.1, 2);
  for (std::size_t at = 9; at < got.size(); at += 10) got[at] = -30;
  EXPECT_THAT(own.judge(got).reason, HasSubstr("loses class 9"));
}

TEST(ClassifierGate, ARowThatMayBeCoordinatesIsHeldToItsValuesToo) {
  const GateCase own{"y", {300, 4}, noise(1200, 10, 1) + Values{300, 100, 100, 100}};
  const Agreement agreement = own.judge(own.want + Values{0, 60, 0, -60});
  EXPECT_EQ(agreement.verdict, Verdict::inconclusive);
  EXPECT_THAT(agreement.reason, HasSubstr("give --task classifier"));
}

TEST(ClassifierGate, ValuesThatAreTooNearTheirLimitToTellDoNotPassByTheirKl) {
  const GateCase own{"y", {300, 4}, noise(1200, 200, 1) + Values{600, 0, 0, 0}};
  Values got = own.want;
  for (std::size_t sample = 0; sample < 300; sample += 15) {
    for (std::size_t place = 0; place < 4; ++place) got[4 * sample + place] += 130;
  }
  const Agreement agreement = own.judge(got);
  EXPECT_GT(agreement.outputs[0].relative_l2, 0.1);
  EXPECT_EQ(agreement.verdict, Verdict::inconclusive);
}

TEST(ClassifierGate, ASigmoidThatPassesOneByARoundingStillGivesProbabilities) {
  const GateCase own{"prob", {300, 1}, Values(300) + Values{1.0000002, 0}};
  Values got = own.want;
  std::fill_n(got.begin(), 120, 0);
  EXPECT_EQ(own.judge(got).verdict, Verdict::fail);
  EXPECT_EQ(own.judge(got).outputs[0].task->confident_flips, 60U);
}

TEST(LabelGate, LabelsOverruleTheTaskOnlyWithEvidence) {
  for (const auto& [flips, verdict] :
       {std::pair(4U, Verdict::pass), std::pair(7U, Verdict::inconclusive), std::pair(20U, Verdict::fail)}) {
    GateCase own = sure_classifier(300, true);
    const Values got = with_near_ties(own, flips);
    EXPECT_EQ(own.judge(got).verdict, verdict) << flips;
  }
}

TEST(LabelGate, LabelsLiftNoLimitUntilTheUserTradesAndTheirIntervalSupportsIt) {
  for (const auto& [samples, verdict] :
       {std::pair(30U, Verdict::inconclusive), std::pair(300U, Verdict::pass)}) {
    GateCase own = sure_classifier(samples, true);
    Values got = own.want;
    for (double& logit : got) logit /= 3;
    EXPECT_THAT(own.judge(got).reason, HasSubstr("though it keeps the top-1"));
    own.limits.accuracy_drop = 0.05;
    EXPECT_EQ(own.judge(got).verdict, verdict);
    EXPECT_EQ(own.judge(got).reason.ends_with("would settle it"), verdict != Verdict::pass);
  }
}

TEST(LabelGate, ATradeDoesNotLiftALimitThatTheUserHasSet) {
  GateCase own = sure_classifier(300, true);
  own.limits = {.accuracy_drop = 0.05, .kl = 1e-6};
  EXPECT_THAT(own.judge(own.want + noise(3000, 1, 2)).reason, HasSubstr("over the limit of 1e-06"));
}

TEST(LabelGate, TheUserCanTradeAccuracyButNotAWholeClass) {
  GateCase own = sure_classifier(300, true);
  own.limits.accuracy_drop = 0.3;
  EXPECT_THAT(own.judge(own.want + Values{0, 0, 0, -20, 0, 0, 0, 0, 0, 0}).reason,
              HasSubstr("0 of the 30 samples of class \"3\""));
}

TEST(ValueGate, ACommonOffsetDoesNotHideAnswersThatAreNoise) {
  const Agreement agreement =
      GateCase{"y", {64, 2, 5}, noise(640, 0.5, 1) + Values{100}}.judge(noise(640, 0.5, 2) + Values{100});
  EXPECT_THAT(agreement.reason, HasSubstr("centred cosine"));
  EXPECT_LT(agreement.outputs[0].relative_l2, 0.01);
}

TEST(ValueGate, ScoresFlattenedBesideBoxesAreNamed) {
  Values want = noise(500, 300, 1) + Values{300}, got = want + noise(500, 1.2, 2);
  for (std::size_t i = 4; i < want.size(); i += 5) std::tie(want[i], got[i]) = std::pair(want[i] / 600, 0);
  EXPECT_THAT((GateCase{"detections", {1, 100, 5}, want}.judge(got).reason),
              HasSubstr("loses channel 4 of axis 2"));
}

TEST(ValueGate, ALostCornerIsNamedThoughTheWholeErrorIsSmall) {
  const GateCase own{"depth", {32, 1, 32, 32}, noise(32768, 1, 1)};
  Values got = own.want + noise(32768, 0.02, 2);
  EXPECT_EQ(own.judge(got).verdict, Verdict::pass);
  for (std::size_t at = 0; at < got.size(); ++at) got[at] *= at % 1024 < 64 && at % 32 >= 30 ? 0 : 1;
  EXPECT_THAT(own.judge(got).reason, HasSubstr("row 1 and column 16"));
  EXPECT_LT(own.judge(got).outputs[0].relative_l2, 0.1);
}

TEST(EmbeddingGate, OneSpoiltEmbeddingFailsOnTheLeastCosine) {
  const GateCase own{"embedding", {100, 64}, noise(6400, 1, 1)};
  Values got = own.want + noise(6400, 0.05, 2);
  EXPECT_EQ(own.judge(got).verdict, Verdict::pass);
  std::fill_n(got.begin(), 16, 0);
  EXPECT_THAT(own.judge(got).reason, HasSubstr("has a sample with a cosine of 0.8"));
}

TEST(EmbeddingGate, PaddingIsLeftOut) {
  const Tensors outputs{floats({1, 2, 2}, {3, 4, 9, 0})};
  const ModelDescription model{.outputs = {{"last_hidden_state"}}};
  const Given given;
  EXPECT_THAT(choose_tasks({model, given, {}, {}, outputs}).main().read({0, outputs[0], {}, {1, 0}}),
              ElementsAre(0.6F, 0.8F));
}

TEST(AnyGate, GeneratedInputsProveNothingButNanStillFails) {
  GateCase own = sure_classifier(200);
  own.doubt = {.reason = "speed only", .excuses_values = true};
  Values got = noise(2000, 1, 2);
  EXPECT_EQ(own.judge(own.want).reason, "speed only");
  EXPECT_EQ(own.judge(got).reason, "speed only");
  got[3] = std::nan("");
  EXPECT_EQ(own.judge(got).verdict, Verdict::fail);
}

}  // namespace
}  // namespace bakeoff
