#include "check/gate.hpp"

#include <cmath>
#include <functional>

#include "core/random.hpp"
#include "support.hpp"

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

Agreement judged(const std::string& name, const Shape& shape, const Values& want, const Values& got,
                 const std::optional<Scored>& scored = {}, const Gate& gate = {}, const Doubt& doubt = {}) {
  const Tensor expected = floats(shape, want), actual = floats(shape, got);
  AnswerCheck check({{name}}, {}, 0);
  check.add({expected}, {actual});
  TaskMeter meter(name, std::nullopt, shape[0], SIZE_MAX);
  meter.add(expected, actual);
  Agreement agreement = check.result();
  agreement.outputs[0].task = meter.result();
  return judge_by_task(agreement, gate, scored, doubt);
}

Scored scoring(double top1) { return {0, {.top1 = top1, .change = AccuracyChange{.reference_top1 = 0.8}}}; }

TEST(Gate, HonestRoundingPasses) {
  const Values logits = noise(640, 8, 1);
  EXPECT_EQ(judged("logits", {64, 10}, logits, logits + noise(640, 0.3, 2)).verdict, Verdict::pass);
}

TEST(Gate, ACommonOffsetDoesNotHideAnswersThatAreNoise) {
  const Values offset{100};  // The raw cosine is above 0.999.
  const Agreement agreement =
      judged("logits", {64, 10}, noise(640, 0.5, 1) + offset, noise(640, 0.5, 2) + offset);
  EXPECT_THAT(agreement.reason, HasSubstr("centred cosine"));
  EXPECT_LT(agreement.outputs[0].relative_l2, 0.01);
}

TEST(Gate, OneConfidentFlipFailsAndANearTieDoesNot) {
  Values logits = noise(4000, 4, 1);
  logits[0] = 9;
  for (const auto& [second, verdict] : {std::pair(8.9, Verdict::pass), std::pair(5.0, Verdict::fail)}) {
    logits[1] = second;
    Values flipped = logits;
    flipped[1] = 9.1;
    EXPECT_EQ(judged("logits", {400, 10}, logits, flipped).verdict, verdict);
  }
}

TEST(Gate, ManyFlipsNeverPassHoweverNearTheTies) {
  Values want, got;
  for (const double level : noise(40, 5, 1)) {
    const bool flips = want.size() % 20 < 8;
    want.insert(want.end(), {level + 0.01, level});
    got.insert(got.end(), {level + (flips ? -0.01 : 0.01), level});
  }
  const Agreement agreement = judged("logits", {40, 2}, want, got);
  EXPECT_EQ(agreement.verdict, Verdict::inconclusive);
  EXPECT_THAT(agreement.reason, HasSubstr("changes 16 of 40"));
}

TEST(Gate, ScoresFlattenedBesideBoxesAreNamed) {
  Values want = noise(500, 300, 1) + Values{300}, got = want + noise(500, 1.2, 2);
  for (std::size_t i = 4; i < want.size(); i += 5) std::tie(want[i], got[i]) = std::pair(want[i] / 600, 0);
  EXPECT_THAT(judged("detections", {1, 100, 5}, want, got).reason, HasSubstr("loses channel 4 of axis 2"));
}

TEST(Gate, OneSpoiltEmbeddingFailsOnTheLeastCosine) {
  const Values want = noise(6400, 1, 1);
  Values got = want + noise(6400, 0.05, 2);
  const Agreement honest = judged("embedding", {100, 64}, want, got);
  EXPECT_EQ(honest.verdict, Verdict::pass);
  EXPECT_GT(honest.outputs[0].task->same_neighbours, 0.7);
  std::fill_n(got.begin(), 16, 0);
  EXPECT_THAT(judged("embedding", {100, 64}, want, got).reason, HasSubstr("least cosine"));
}

TEST(Gate, PaddingIsLeftOutOfAnEmbedding) {
  TaskMeter meter("last_hidden_state", std::nullopt, 1, 1);
  const Tensor mask = floats({1, 2}, {1, 0});
  meter.add(floats({1, 2, 2}, {3, 4, 9, 0}), floats({1, 2, 2}, {4, 3, 0, 9}), &mask);
  EXPECT_NEAR(meter.result()->cosine_min.value(), 24.0 / 25, 1e-12);
  meter = TaskMeter("last_hidden_state", std::nullopt, 1, 2);
  meter.add(floats({1, 2, 2}, {3, 4, 9, 0}), floats({1, 2, 2}, {3, 4, 0, 9}), &mask);
  meter.add(floats({1, 2, 2}, {4, 0, 0, 9}), floats({1, 2, 2}, {4, 0, 9, 0}), &mask);
  EXPECT_NEAR(meter.result()->centred_cosine.value(), 1, 1e-9);
}

TEST(Gate, LabelsDecideAndTheUserCanTrade) {
  const Values want = noise(640, 8, 1), got = want + noise(640, 4, 2);
  EXPECT_EQ(judged("logits", {64, 10}, want, got, scoring(0.792)).verdict, Verdict::pass);
  EXPECT_EQ(judged("logits", {64, 10}, want, got, scoring(0.791)).verdict, Verdict::fail);
  EXPECT_EQ(judged("logits", {64, 10}, want, got, scoring(0.77), {0.05}).verdict, Verdict::pass);
}

TEST(Gate, GeneratedInputsProveNothingButNanStillFails) {
  const Doubt doubt{.reason = "speed only", .excuses_values = true};
  Values want = noise(20, 1, 1), got = noise(20, 1, 2);
  EXPECT_EQ(judged("y", {2, 10}, want, want, {}, {}, doubt).verdict, Verdict::inconclusive);
  EXPECT_EQ(judged("y", {2, 10}, want, got, {}, {}, doubt).verdict, Verdict::inconclusive);
  got[3] = std::nan("");
  EXPECT_EQ(judged("y", {2, 10}, want, got, scoring(0.8), {}, doubt).verdict, Verdict::fail);
}

}  // namespace
}  // namespace bakeoff
