#include <gtest/gtest.h>
#include <onnxruntime_c_api.h>

#include "bakeoff/adapter.h"
#include "bindings/abi.hpp"
#include "onnxruntime/binding.hpp"

TEST(OnnxRuntimeBinding, EveryFunctionHasTheHeadersPositionAndSignature) {
#define CHECK_FUNCTION(position, official, name, ...)                             \
  EXPECT_EQ(offsetof(OrtApi, official), (position) * sizeof(void*)) << #official; \
  EXPECT_TRUE((same_call<decltype(OrtApi::official), __VA_ARGS__>)) << #official;
  BAKEOFF_ORT_FUNCTIONS(CHECK_FUNCTION)
  EXPECT_EQ(offsetof(OrtApiBase, GetApi), offsetof(ort::ApiBase, get_api));
  EXPECT_EQ(offsetof(OrtApiBase, GetVersionString), offsetof(ort::ApiBase, get_version));
}

TEST(OnnxRuntimeBinding, ConstantsAreTheHeaders) {
  EXPECT_EQ(ort::log_errors_only, ORT_LOGGING_LEVEL_ERROR);
  EXPECT_EQ(ort::not_implemented, ORT_NOT_IMPLEMENTED);
  EXPECT_EQ(ort::optimize_none, ORT_DISABLE_ALL);
  EXPECT_EQ(ort::optimize_basic, ORT_ENABLE_BASIC);
  EXPECT_EQ(ort::optimize_extended, ORT_ENABLE_EXTENDED);
  EXPECT_EQ(ort::optimize_all, ORT_ENABLE_ALL);
  EXPECT_EQ(ort::arena_allocator, OrtArenaAllocator);
  EXPECT_EQ(ort::default_memory, OrtMemTypeDefault);
  EXPECT_EQ(ort::tensor_value, ONNX_TYPE_TENSOR);
  EXPECT_EQ(ort::sequence_value, ONNX_TYPE_SEQUENCE);
  EXPECT_EQ(ort::map_value, ONNX_TYPE_MAP);
}

TEST(OnnxRuntimeBinding, ElementTypesAreNumberedAsInTheAdapterInterface) {
#define CHECK_TYPE(ours, theirs) EXPECT_EQ(int{BAKEOFF_##ours}, int{ONNX_TENSOR_ELEMENT_DATA_TYPE_##theirs})
  CHECK_TYPE(FLOAT32, FLOAT);
  CHECK_TYPE(FLOAT64, DOUBLE);
  CHECK_TYPE(FLOAT16, FLOAT16);
  CHECK_TYPE(BFLOAT16, BFLOAT16);
  CHECK_TYPE(BOOL, BOOL);
  CHECK_TYPE(STRING, STRING);
  CHECK_TYPE(INT8, INT8);
  CHECK_TYPE(INT16, INT16);
  CHECK_TYPE(INT32, INT32);
  CHECK_TYPE(INT64, INT64);
  CHECK_TYPE(UINT8, UINT8);
  CHECK_TYPE(UINT16, UINT16);
  CHECK_TYPE(UINT32, UINT32);
  CHECK_TYPE(UINT64, UINT64);
}
