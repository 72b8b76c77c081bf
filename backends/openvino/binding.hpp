// The few functions of OpenVINO's C API that the adapter calls.
//
// Declaring them here lets bakeoff be built where OpenVINO is not installed, as it is not in pip's isolated
// build. tests/bindings/openvino.cpp checks every signature, layout and constant against the package's own
// headers.
#pragma once

#include "bakeoff/adapter.hpp"

struct ov_core;
struct ov_model;
struct ov_compiled_model;
struct ov_infer_request;
struct ov_tensor;
struct ov_output_const_port;

namespace ov {

/// The element types were renumbered during 2024.
inline constexpr int oldest_year = 2025;
inline constexpr int not_implemented = -2, invalid_parameter = -14;

enum ElementType { boolean = 1, bf16, f16, f32, f64, i8 = 7, i16, i32, i64, u8 = 16, u16, u32, u64 };

struct Shape {
  int64_t rank;
  int64_t* dims;
};

/// Its least and greatest size.
struct Dimension {
  int64_t min;
  int64_t max;
};

struct PartialShape {
  Dimension rank;
  Dimension* dims;
};

struct Version {
  const char* build;
  const char* description;
};

// Name without "ov_", type. C enums travel as int.
// clang-format off
#define BAKEOFF_OV_FUNCTIONS(X) \
  X(get_last_err_msg, const char*()) \
  X(free, void(const char*)) \
  X(get_openvino_version, int(ov::Version*)) \
  X(version_free, void(ov::Version*)) \
  X(core_create, int(ov_core**)) \
  X(core_free, void(ov_core*)) \
  X(core_set_property, int(const ov_core*, const char*, ...)) \
  X(core_read_model, int(const ov_core*, const char*, const char*, ov_model**)) \
  X(core_compile_model, int(const ov_core*, const ov_model*, const char*, size_t, ov_compiled_model**, ...)) \
  X(model_free, void(ov_model*)) \
  X(model_is_dynamic, bool(const ov_model*)) \
  X(model_outputs_size, int(const ov_model*, size_t*)) \
  X(model_const_input_by_name, int(const ov_model*, const char*, ov_output_const_port**)) \
  X(model_reshape, int(const ov_model*, const char**, const ov::PartialShape*, size_t)) \
  X(output_const_port_free, void(ov_output_const_port*)) \
  X(compiled_model_free, void(ov_compiled_model*)) \
  X(compiled_model_get_property, int(const ov_compiled_model*, const char*, char**)) \
  X(compiled_model_create_infer_request, int(const ov_compiled_model*, ov_infer_request**)) \
  X(infer_request_free, void(ov_infer_request*)) \
  X(infer_request_set_tensor, int(ov_infer_request*, const char*, const ov_tensor*)) \
  X(infer_request_get_tensor, int(const ov_infer_request*, const char*, ov_tensor**)) \
  X(infer_request_get_output_tensor_by_index, int(const ov_infer_request*, size_t, ov_tensor**)) \
  X(infer_request_infer, int(ov_infer_request*)) \
  X(tensor_create_from_host_ptr, int(int, ov::Shape, void*, ov_tensor**)) \
  X(tensor_free, void(ov_tensor*)) \
  X(tensor_get_shape, int(const ov_tensor*, ov::Shape*)) \
  X(tensor_get_element_type, int(const ov_tensor*, int*)) \
  X(tensor_data, int(const ov_tensor*, void**)) \
  X(shape_free, int(ov::Shape*))
// clang-format on

template <typename Function>
using Pointer = Function*;

struct Api {
#define BAKEOFF_BIND(name, ...) bakeoff::adapter::bind(runtime, "ov_" #name, name);
  explicit Api(void* runtime){BAKEOFF_OV_FUNCTIONS(BAKEOFF_BIND)}
#undef BAKEOFF_BIND

#define BAKEOFF_MEMBER(name, ...) Pointer<__VA_ARGS__> name = nullptr;
  BAKEOFF_OV_FUNCTIONS(BAKEOFF_MEMBER)
#undef BAKEOFF_MEMBER
};

}  // namespace ov
