#include "inputs/workload/workload.hpp"

#include "base/core/text.hpp"
#include "inputs/workload/feed.hpp"
#include "support.hpp"

namespace bakeoff {
namespace {

/// `dimensions` is such as "N,3,?".
TensorSpec spec(const std::string& name, const std::string& dimensions, DType dtype = DType::float32) {
  TensorSpec result{.name = name, .dtype = dtype, .dimensions = std::vector<Dimension>{}};
  for (const auto& part : split(dimensions, ',')) {
    const auto size = parse_integer(part);
    if (!part.empty()) result.dimensions->push_back({size, size || part == "?" ? "" : part});
  }
  return result;
}

std::vector<Workload> plan(std::vector<TensorSpec> inputs, const InputFlags& flags) {
  const ModelDescription model{.inputs = std::move(inputs)};
  return plan_workloads(model, read_given(model, flags));
}

Tensors call(std::vector<TensorSpec> inputs, const InputFlags& flags, std::size_t index = 0) {
  const ModelDescription model{.inputs = std::move(inputs)};
  const Given given = read_given(model, flags);
  return Feed(model.inputs, given, plan_workloads(model, given).at(0), 0).call(index);
}

TEST(Workloads, ListsFormAProductAndASharedDimensionIsSetOnce) {
  const auto workloads =
      plan({spec("ids", "N,seq"), spec("mask", "N,seq")}, {.batches = {1, 8}, .dimensions = {"seq=16,128"}});
  ASSERT_EQ(workloads.size(), 4);
  EXPECT_EQ(workloads[1].inputs[0].shape, (Shape{1, 128}));
  EXPECT_EQ(workloads[2].inputs[1].shape, (Shape{8, 16}));
}

TEST(Workloads, AnOpenBatchIsOneAndSaysSo) { EXPECT_TRUE(plan({spec("x", "N,3")}, {}).at(0).batch_assumed); }

TEST(Workloads, AnotherOpenDimensionIsAskedForWithTheFlagToType) {
  EXPECT_THAT(refusal([] { plan({spec("x", "N,seq")}, {}); }), HasSubstr("--dim seq=512"));
  EXPECT_THAT(refusal([] { plan({spec("x", "1,3,?,?")}, {}); }), HasSubstr("--shape x=1x3x224x224"));
}

TEST(Workloads, ConflictingSizesAreAnError) {
  EXPECT_THAT(refusal([] {
                plan({spec("a", "1,seq"), spec("b", "1,seq")}, {.shapes = {"a=1x4", "b=1x5"}});
              }),
              HasSubstr("it has one size"));
  EXPECT_THAT(refusal([] { plan({spec("a", "1,3")}, {.shapes = {"a=1x4"}}); }),
              HasSubstr("does not allow 1x4"));
}

TEST(Workloads, AnUnknownNameListsTheRealOnes) {
  EXPECT_THAT(refusal([] { plan({spec("x", "N,seq")}, {.dimensions = {"len=4"}}); }),
              HasSubstr("\"N\", \"seq\""));
  EXPECT_THAT(refusal([] { plan({spec("x", "1")}, {.inputs = {"y=4"}}); }), HasSubstr("it has: \"x\""));
}

TEST(Workloads, AFixedBatchLeavesOnlyOtherSizesUnsupported) {
  const auto workloads = plan({spec("x", "1,3")}, {.batches = {1, 8}});
  EXPECT_EQ(workloads[0].unsupported, "");
  EXPECT_THAT(workloads[1].unsupported, HasSubstr("fixed at 1"));
}

TEST(Feed, TypedValuesConstantsAndGeneratedInputsMix) {
  const Tensors tensors =
      call({spec("a=b", "2", DType::int64), spec("rate", "", DType::int64), spec("x", "1,4")},
           {.inputs = {"a=b=3,4", "rate=16000"}});
  EXPECT_THAT(values_of(tensors[0]), ElementsAre(3, 4));
  EXPECT_EQ(tensors[1], Tensor::of(DType::int64, {}, std::vector{16000.0}));
  EXPECT_EQ(tensors[2].shape, (Shape{1, 4}));
}

TEST(Feed, NoRowOfAMaskIsEverAllZero) {
  for (std::size_t index = 0; index < 4; ++index) {
    const Tensors tensors =
        call({spec("pad_mask", "50,3", DType::int64), spec("keep", "50,3", DType::boolean)}, {}, index);
    for (std::size_t row = 0; row < 50; ++row) ASSERT_EQ(tensors[0].at(3 * row) + tensors[1].at(3 * row), 2);
  }
}

TEST(Feed, CallsAreRepeatableAndDifferFromEachOther) {
  EXPECT_EQ(call({spec("x", "8")}, {}, 1), call({spec("x", "8")}, {}, 1));
  EXPECT_NE(call({spec("x", "8")}, {}, 1), call({spec("x", "8")}, {}, 2));
}

}  // namespace
}  // namespace bakeoff
