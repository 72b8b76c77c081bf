// The few functions of ONNX Runtime's C API that the adapter calls. The pip package ships no headers.
//
// OrtApi is a table of function pointers that only ever grows, so a function's position is fixed for good.
// tests/bindings/onnxruntime.cpp checks every position, signature and constant against the official header.
#pragma once

#include <cstddef>
#include <cstdint>

struct OrtStatus;
struct OrtEnv;
struct OrtSession;
struct OrtSessionOptions;
struct OrtRunOptions;
struct OrtValue;
struct OrtMemoryInfo;
struct OrtAllocator;
struct OrtTensorTypeAndShapeInfo;

namespace ort {

/// The oldest table that is asked for: ONNX Runtime 1.16's.
inline constexpr uint32_t api_version = 16;

inline constexpr int log_errors_only = 3;
inline constexpr int not_implemented = 9;
inline constexpr int optimize_none = 0, optimize_basic = 1, optimize_extended = 2, optimize_all = 99;
inline constexpr int arena_allocator = 1, default_memory = 0;
inline constexpr int tensor_value = 1, sequence_value = 2, map_value = 3;

struct ApiBase {
  const void* (*get_api)(uint32_t version);
  const char* (*get_version)();
};

using Status = OrtStatus*;

// Position, official name, our name, type. C enums travel as int.
// clang-format off
#define BAKEOFF_ORT_FUNCTIONS(X) \
  X(1, GetErrorCode, error_code, int(const OrtStatus*)) \
  X(2, GetErrorMessage, error_message, const char*(const OrtStatus*)) \
  X(3, CreateEnv, create_env, ort::Status(int, const char*, OrtEnv**)) \
  X(6, DisableTelemetryEvents, disable_telemetry, ort::Status(const OrtEnv*)) \
  X(7, CreateSession, create_session, ort::Status(const OrtEnv*, const char*, const OrtSessionOptions*, OrtSession**)) \
  X(9, Run, run, ort::Status(OrtSession*, const OrtRunOptions*, const char* const*, const OrtValue* const*, size_t, const char* const*, size_t, OrtValue**)) \
  X(10, CreateSessionOptions, create_options, ort::Status(OrtSessionOptions**)) \
  X(23, SetSessionGraphOptimizationLevel, set_optimization, ort::Status(OrtSessionOptions*, int)) \
  X(24, SetIntraOpNumThreads, set_threads, ort::Status(OrtSessionOptions*, int)) \
  X(30, SessionGetInputCount, input_count, ort::Status(const OrtSession*, size_t*)) \
  X(31, SessionGetOutputCount, output_count, ort::Status(const OrtSession*, size_t*)) \
  X(36, SessionGetInputName, input_name, ort::Status(const OrtSession*, size_t, OrtAllocator*, char**)) \
  X(37, SessionGetOutputName, output_name, ort::Status(const OrtSession*, size_t, OrtAllocator*, char**)) \
  X(48, CreateTensorAsOrtValue, create_tensor, ort::Status(OrtAllocator*, const int64_t*, size_t, int, OrtValue**)) \
  X(49, CreateTensorWithDataAsOrtValue, wrap_tensor, ort::Status(const OrtMemoryInfo*, void*, size_t, const int64_t*, size_t, int, OrtValue**)) \
  X(51, GetTensorMutableData, tensor_data, ort::Status(OrtValue*, void**)) \
  X(52, FillStringTensor, fill_strings, ort::Status(OrtValue*, const char* const*, size_t)) \
  X(53, GetStringTensorDataLength, string_bytes, ort::Status(const OrtValue*, size_t*)) \
  X(54, GetStringTensorContent, string_content, ort::Status(const OrtValue*, void*, size_t, size_t*, size_t)) \
  X(60, GetTensorElementType, element_type, ort::Status(const OrtTensorTypeAndShapeInfo*, int*)) \
  X(61, GetDimensionsCount, rank, ort::Status(const OrtTensorTypeAndShapeInfo*, size_t*)) \
  X(62, GetDimensions, dimensions, ort::Status(const OrtTensorTypeAndShapeInfo*, int64_t*, size_t)) \
  X(65, GetTensorTypeAndShape, tensor_info, ort::Status(const OrtValue*, OrtTensorTypeAndShapeInfo**)) \
  X(67, GetValueType, value_kind, ort::Status(const OrtValue*, int*)) \
  X(69, CreateCpuMemoryInfo, cpu_memory, ort::Status(int, int, OrtMemoryInfo**)) \
  X(76, AllocatorFree, free, ort::Status(OrtAllocator*, void*)) \
  X(78, GetAllocatorWithDefaultOptions, allocator, ort::Status(OrtAllocator**)) \
  X(80, GetValue, part, ort::Status(const OrtValue*, int, OrtAllocator*, OrtValue**)) \
  X(81, GetValueCount, part_count, ort::Status(const OrtValue*, size_t*)) \
  X(82, CreateValue, create_value, ort::Status(const OrtValue* const*, size_t, int, OrtValue**)) \
  X(92, ReleaseEnv, release_env, void(OrtEnv*)) \
  X(93, ReleaseStatus, release_status, void(OrtStatus*)) \
  X(94, ReleaseMemoryInfo, release_memory, void(OrtMemoryInfo*)) \
  X(95, ReleaseSession, release_session, void(OrtSession*)) \
  X(96, ReleaseValue, release_value, void(OrtValue*)) \
  X(99, ReleaseTensorTypeAndShapeInfo, release_info, void(OrtTensorTypeAndShapeInfo*)) \
  X(100, ReleaseSessionOptions, release_options, void(OrtSessionOptions*)) \
  X(130, AddSessionConfigEntry, configure, ort::Status(OrtSessionOptions*, const char*, const char*))
// clang-format on

template <typename Function>
using Pointer = Function*;

struct Api {
  explicit Api(const void* functions) : table(static_cast<void* const*>(functions)) {}

  void* const* table;
#define BAKEOFF_MEMBER(position, official, name, ...) \
  Pointer<__VA_ARGS__> name = reinterpret_cast<Pointer<__VA_ARGS__>>(table[position]);
  BAKEOFF_ORT_FUNCTIONS(BAKEOFF_MEMBER)
#undef BAKEOFF_MEMBER
};

}  // namespace ort
