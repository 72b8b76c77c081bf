#include "results/check/agreement.hpp"

#include <cmath>

#include "support.hpp"

namespace bakeoff {
namespace {

Agreement judge(const Tensors& expected, const Tensors& actual, const Doubt& doubt = {}) {
  AgreementCheck check({{.name = "first"}, {.name = "second"}}, {}, 0);
  check.add(expected, actual);
  return check.result(doubt);
}

AnswerSpread spread_of(const std::vector<Tensors>& answers) {
  AnswerSpread spread;
  for (const Tensors& answer : answers) spread.add(answer);
  return spread;
}

TEST(Agreement, RoundingPasses) {
  const Agreement result = judge({floats({2}, {1024, 1})}, {floats({2}, {1024.0625, 1})});
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_EQ(result.max_abs, 0.0625);
}

TEST(Agreement, AnErrorPastTheLimitFails) {
  const Agreement result = judge({floats({2}, {1024, 1})}, {floats({2}, {1024.125, 1})});
  EXPECT_EQ(result.verdict, Verdict::fail);
  EXPECT_THAT(result.reason, HasSubstr("limit 1e-4"));
}

TEST(Agreement, TheLimitCanBeSet) {
  AgreementCheck check({}, {.relative = 0.1}, 0);
  check.add({floats({1}, {1})}, {floats({1}, {1.05})});
  EXPECT_EQ(check.result().verdict, Verdict::pass);
}

TEST(Agreement, AnAbsoluteLimitJudgesEachValueByItself) {
  const auto verdict = [](const Tensor& expected, const Tensor& actual) {
    AgreementCheck check({}, {.relative = 1e-3, .absolute = 1e-6}, 0);
    check.add({expected}, {actual});
    return check.result().verdict;
  };
  EXPECT_EQ(verdict(floats({2}, {1000, 0}), floats({2}, {1000.5, 1e-5})), Verdict::fail);
  EXPECT_EQ(verdict(floats({2}, {1000, 0}), floats({2}, {1000.5, 1e-7})), Verdict::pass);
  EXPECT_EQ(verdict(floats({1}, {0}), floats({1}, {1e-7})), Verdict::pass);
}

TEST(Agreement, ASmallOutputIsJudgedOnItsOwnScale) {
  const Tensor large = floats({1}, {1e4});
  EXPECT_THAT(judge({large, floats({1}, {1e-6})}, {large, floats({1}, {0})}).reason, HasSubstr("\"second\""));
}

TEST(Agreement, ACollapsedChannelIsNamed) {
  Tensor expected = Tensor::zeros(DType::float32, {1, 50, 2});
  Tensor actual = expected;
  for (std::size_t box = 0; box < 50; ++box) {
    expected.set(2 * box, 640);
    actual.set(2 * box, 640);
    expected.set(2 * box + 1, 0.01);
  }
  EXPECT_THAT(judge({expected}, {actual}).reason, HasSubstr("channel 1 of axis 2"));
}

TEST(Agreement, NanMustSitInTheSamePlaces) {
  const Tensor with_nan = floats({2}, {std::nan(""), 1});
  EXPECT_EQ(judge({with_nan}, {with_nan}).verdict, Verdict::pass);
  EXPECT_THAT(judge({floats({2}, {0, 1})}, {with_nan}).reason, HasSubstr("in 1 of 2 values"));
  EXPECT_EQ(judge({floats({1}, {HUGE_VAL})}, {floats({1}, {-HUGE_VAL})}).verdict, Verdict::fail);
}

TEST(Agreement, IntegersMustBeEqualBeyondWhatADoubleHolds) {
  const Tensor expected = Tensor::of(DType::int64, {1}, std::vector{0x1p60});
  Tensor actual = expected;
  actual.data[0] = std::byte{1};
  EXPECT_THAT(judge({expected}, {actual}).reason, HasSubstr("differs in 1 of 1"));
}

TEST(Agreement, ShapesTypesAndCountsMustMatch) {
  const Tensor one = floats({1}, {1});
  EXPECT_THAT(judge({one}, {floats({}, {1})}).reason, HasSubstr("has shape scalar"));
  EXPECT_THAT(judge({one}, {cast(one, DType::float64).value()}).reason, HasSubstr("is float64"));
  EXPECT_THAT(judge({one, one}, {one}).reason, HasSubstr("gave 1 output"));
}

TEST(Agreement, ChangedLabelsAreCounted) {
  const Agreement result = judge({floats({2, 2}, {1, 0, 0, 1})}, {floats({2, 2}, {1, 0, 1, 0})});
  EXPECT_EQ(result.outputs[0].labels, 2);
  EXPECT_EQ(result.outputs[0].same_labels, 1);
}

TEST(Agreement, StringsAndStructuresMustBeEqual) {
  EXPECT_THAT(judge({Tensor::of_strings({2}, {"a", "bc"})}, {Tensor::of_strings({2}, {"ab", "c"})}).reason,
              HasSubstr("differs in 2 of 2"));
  Tensor cats = floats({2}, {1, 2});
  Tensor cows = cats;
  cats.structure = "{cat,dog}";
  cows.structure = "{cow,dog}";
  EXPECT_EQ(judge({cats}, {cats}).verdict, Verdict::pass);
  EXPECT_THAT(judge({cats}, {cows}).reason, HasSubstr("{cow,dog}"));
}

TEST(Agreement, AQuantisedOutputMayBeOffByAFewOfItsSteps) {
  const auto verdict = [](DType dtype, double step, double steps) {
    AgreementCheck check({{.name = "y", .step = step}}, {}, 0);
    check.add({Tensor::of(dtype, {1}, std::vector{10 * step})},
              {Tensor::of(dtype, {1}, std::vector{(10 + steps) * step})});
    return check.result().verdict;
  };
  EXPECT_EQ(verdict(DType::float32, 0.1, 4), Verdict::pass);
  EXPECT_EQ(verdict(DType::float32, 0.1, 5), Verdict::fail);
  EXPECT_EQ(verdict(DType::uint8, 1, 4), Verdict::pass);
  EXPECT_EQ(verdict(DType::uint8, 1, 5), Verdict::fail);
}

Tensor indexes(const std::vector<double>& values) { return Tensor::of(DType::int64, {2}, values); }

TEST(Agreement, OtherIndexesOfTheSameScoresAreATie) {
  const auto result = [](double score, const Doubt& doubt) {
    AgreementCheck check({{.name = "where", .chosen_by = "TopK", .scores = 1}, {.name = "top"}}, {}, 0);
    check.add({indexes({0, 1}), floats({2}, {9, 5})}, {indexes({0, 7}), floats({2}, {9, score})});
    return check.result(doubt);
  };
  EXPECT_EQ(result(5, {}).verdict, Verdict::inconclusive);
  EXPECT_THAT(result(5, {}).reason, HasSubstr("TopK broke a tie"));
  EXPECT_EQ(result(4, {}).verdict, Verdict::fail);
  EXPECT_EQ(result(5, {.excuses_ties = false}).verdict, Verdict::fail);
}

TEST(Agreement, TheSameSelectionInAnotherOrderIsATieButAnotherSelectionIsNot) {
  const auto verdict = [](const Tensor& selected) {
    AgreementCheck check({{.name = "kept", .chosen_by = "NonMaxSuppression"}}, {}, 0);
    check.add({indexes({3, 4})}, {selected});
    return check.result().verdict;
  };
  EXPECT_EQ(verdict(indexes({4, 3})), Verdict::inconclusive);
  EXPECT_EQ(verdict(indexes({3, 5})), Verdict::fail);
}

TEST(Agreement, ReorderedValuesAreComparedOnTheOutputsScaleAndSmallOnesStillCannotCollapse) {
  const auto verdict = [](const std::vector<double>& boxes) {
    AgreementCheck check({{.name = "boxes", .chosen_by = "TopK"}}, {}, 0);
    for (int call = 0; call < 25; ++call)
      check.add({floats({2, 2}, {0.9, 0.00002, 0.5, 0.00004})}, {floats({2, 2}, boxes)});
    return check.result().verdict;
  };
  EXPECT_EQ(verdict({0.9, 0.0000201, 0.5, 0.00004}), Verdict::pass);
  EXPECT_EQ(verdict({0.5, 0.00004, 0.9, 0.0000201}), Verdict::inconclusive);
  EXPECT_EQ(verdict({0.5, 0.00004, 0.8, 0.00002}), Verdict::fail);
  EXPECT_EQ(verdict({0.9, 0, 0.5, 0}), Verdict::fail);
}

TEST(Agreement, AWideLimitDoesNotTakeOtherSmallValuesForATie) {
  AgreementCheck check({{.name = "boxes", .chosen_by = "TopK"}}, {}, 0);
  check.allow(0.05);
  check.add({floats({2, 2}, {600, 0.9, 300, 0.8})}, {floats({2, 2}, {300, 0, 600, 0})});
  EXPECT_EQ(check.result().verdict, Verdict::fail);
}

TEST(Agreement, NothingComparedIsNeverAPass) { EXPECT_EQ(judge({}, {}).verdict, Verdict::inconclusive); }

TEST(Doubt, AReferenceThatIgnoresItsInputsVouchesForNobodyButStillExposesErrors) {
  const Tensors answer{floats({1}, {1})};
  const Doubt doubt = doubt_reference(spread_of({answer, answer}), true, judge(answer, answer), "");
  EXPECT_EQ(judge(answer, answer, doubt).verdict, Verdict::inconclusive);
  EXPECT_EQ(judge(answer, {floats({1}, {2})}, doubt).verdict, Verdict::fail);
}

TEST(Doubt, AnAllNanOrEmptyReferenceVouchesForNobody) {
  for (const Tensor& output : {floats({1}, {std::nan("")}), floats({0}, {})}) {
    EXPECT_THAT(doubt_reference(spread_of({{output}}), false, judge({output}, {output}), "").reason,
                HasSubstr("empty, or all NaN"));
  }
}

TEST(Doubt, DifferingFromARandomReferenceProvesNothing) {
  const Tensors one{floats({1}, {1})};
  const Tensors two{floats({1}, {2})};
  EXPECT_EQ(judge(one, two, doubt_reference(spread_of({one}), false, judge(one, two), "")).verdict,
            Verdict::inconclusive);
}

}  // namespace
}  // namespace bakeoff
