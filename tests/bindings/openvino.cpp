#include <gtest/gtest.h>
#include <openvino/c/openvino.h>

#include "bindings/abi.hpp"
#include "openvino/binding.hpp"

template <>
struct Own<ov_shape_t> {
  using Result = ov::Shape;
};
template <>
struct Own<ov_partial_shape_t> {
  using Result = ov::PartialShape;
};
template <>
struct Own<ov_version_t> {
  using Result = ov::Version;
};

TEST(OpenVinoBinding, EveryFunctionHasTheHeadersSignature) {
#define CHECK_FUNCTION(name, ...) EXPECT_TRUE((same_call<decltype(&ov_##name), __VA_ARGS__>)) << #name;
  BAKEOFF_OV_FUNCTIONS(CHECK_FUNCTION)
}

TEST(OpenVinoBinding, StructsHaveTheHeadersLayout) {
  EXPECT_EQ(sizeof(ov::Shape), sizeof(ov_shape_t));
  EXPECT_EQ(offsetof(ov::Shape, dims), offsetof(ov_shape_t, dims));
  EXPECT_EQ(sizeof(ov::Dimension), sizeof(ov_dimension_t));
  EXPECT_EQ(offsetof(ov::Dimension, max), offsetof(ov_dimension_t, max));
  EXPECT_EQ(sizeof(ov::PartialShape), sizeof(ov_partial_shape_t));
  EXPECT_EQ(offsetof(ov::PartialShape, dims), offsetof(ov_partial_shape_t, dims));
  EXPECT_EQ(sizeof(ov::Version), sizeof(ov_version_t));
  EXPECT_EQ(offsetof(ov::Version, build), offsetof(ov_version_t, buildNumber));
}

TEST(OpenVinoBinding, ConstantsAreTheHeaders) {
  const std::vector<int> ours{ov::boolean, ov::bf16, ov::f16, ov::f32, ov::f64, ov::i8, ov::i16,
                              ov::i32,     ov::i64,  ov::u8,  ov::u16, ov::u32, ov::u64};
  const std::vector<int> official{BOOLEAN, BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
  EXPECT_EQ(ours, official);
  EXPECT_EQ(ov::not_implemented, NOT_IMPLEMENTED);
  EXPECT_EQ(ov::invalid_parameter, INVALID_C_PARAM);
}
