#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <set>

#include "tasks/generation/logits.hpp"
#include "tasks/generation/queries.hpp"

namespace bakeoff {
namespace {

Tensor logits_of(const std::vector<float>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {DType::float32, {std::ssize(values)}, {bytes.begin(), bytes.end()}};
}

/// Each token of its text is that token's place.
QueryPlan counting_plan(std::size_t text, std::size_t prompt, std::size_t fresh) {
  QueryPlan plan{.lead = {-1},
                 .text = TokenIds(text),
                 .prompt_tokens = prompt,
                 .new_tokens = fresh,
                 .passages = text / text_tokens_per_passage,
                 .context_tokens = prompt + std::max(fresh, passage_calls)};
  std::iota(plan.text.begin(), plan.text.end(), 0);
  return plan;
}

TEST(Generation, TheKlOfLogitsIsThatOfTheirProbabilities) {
  const std::vector<float> even{7, 7}, uneven{0, std::log(3.0F)}, sure{0, -INFINITY};
  EXPECT_NEAR(kl_of_logits(even, uneven), 0.5 * std::log(2) + 0.5 * std::log(2.0 / 3), 1e-7);
  EXPECT_NEAR(kl_of_logits(sure, even), std::log(2), 1e-7);
  EXPECT_FALSE(std::isfinite(kl_of_logits(even, sure)));
}

TEST(Generation, TheIntervalOfTheMeanKlDecides) {
  LogitCheck check;
  for (int call = 0; call < 128; ++call)
    check.add(logits_of({0, 0}), logits_of({0, call / 16 % 2 == 0 ? 0.8F : 1.0F}));
  // KL is log cosh(gap / 2): 0.07795 and 0.12011. Eight blocks give a half-width of 19%.
  EXPECT_NEAR(check.result(1).kl.value_or(0), 0.09903, 1e-4);
  EXPECT_EQ(check.result(0.125).verdict, Verdict::pass);
  EXPECT_EQ(check.result(0.115).verdict, Verdict::inconclusive);
  EXPECT_EQ(check.result(0.085).verdict, Verdict::inconclusive);
  EXPECT_EQ(check.result(0.08).verdict, Verdict::fail);
}

TEST(Generation, AnotherVocabularyOrANanFails) {
  for (const auto& given : {std::vector<float>{0, 0, 0}, {0, NAN}, {NAN, 0}, {0, INFINITY}}) {
    LogitCheck check;
    check.add(logits_of({0, 0}), logits_of(given));
    EXPECT_EQ(check.result(1e9).verdict, Verdict::fail);
  }
}

TEST(Generation, NoPassageIsScoredOnItsOwnPromptAndOneIsAsDeepAsATimedQuery) {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  for (int trial = 0; trial < 100; ++trial) {
    const QueryPlan plan = counting_plan(192 + random() % 400, 2 + random() % 700, 2 + random() % 200);
    std::set<std::int64_t> scored;
    for (std::size_t index = 0; index < plan.passages; ++index) {
      const TokenQuery query = plan.passage(index);
      ASSERT_EQ(query.calls(), passage_calls);
      ASSERT_LE(query.tokens.size(), plan.context_tokens);
      ASSERT_EQ(query.tokens.front(), -1);
      const auto prompt = std::span(query.tokens).first(query.prompt);
      const std::set<std::int64_t> seen(prompt.begin(), prompt.end());
      ASSERT_EQ(prompt.back() + 1, query.tokens[query.prompt]);
      for (const std::int64_t token : std::span(query.tokens).subspan(query.prompt))
        ASSERT_TRUE(!seen.contains(token) && scored.insert(token).second);
    }
    EXPECT_EQ(plan.timed(0).calls(), plan.new_tokens);
    EXPECT_GE(plan.passage(1).tokens.size(), plan.timed(0).tokens.size());
    EXPECT_NE(plan.timed(7).tokens[1], plan.timed(8).tokens[1]);
  }
}

}  // namespace
}  // namespace bakeoff
