include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE bakeoff_timing bakeoff_explain bakeoff_tune bakeoff_html bakeoff_compare bakeoff_suite protozero hwy::hwy JPEG::JPEG GTest::gmock_main)
# Optimising GoogleTest's macros triples the build time and speeds up nothing that matters.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE STORED_FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/formats")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# A board runs only those.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Always compiled, so that it keeps up with the parsers. Only the preset "fuzz" links it.
add_library(fuzz_entries OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_entries PUBLIC bakeoff_cli)
if(BAKEOFF_FUZZ)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_entries -fsanitize=fuzzer)
endif()

file(GLOB test_backends CONFIGURE_DEPENDS backends/*/backend.toml)
foreach(manifest IN LISTS test_backends)
  cmake_path(GET manifest PARENT_PATH folder)
  bakeoff_backend("${folder}" "${PROJECT_BINARY_DIR}/test-backends")
endforeach()

add_library(nvidia_stand_in MODULE stand-ins/nvidia_driver.cpp)
target_include_directories(nvidia_stand_in PRIVATE "${PROJECT_SOURCE_DIR}/src")
set_target_properties(nvidia_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/stand-ins")
file(CREATE_LINK libcuda.so.1 "${PROJECT_BINARY_DIR}/stand-ins/libnvidia-ml.so.1" SYMBOLIC)

# Each binding is checked against the runtime's own header by compiling, wherever that header can be found.
function(check_binding backend header)
  find_path(${backend}_HEADERS ${header} HINTS ${ARGN})
  if(${backend}_HEADERS)
    add_executable(${backend}_binding_test bindings/${backend}.cpp)
    target_include_directories(${backend}_binding_test PRIVATE . "${PROJECT_SOURCE_DIR}/backends" "${PROJECT_SOURCE_DIR}/include")
    target_include_directories(${backend}_binding_test SYSTEM PRIVATE "${${backend}_HEADERS}")
    target_link_libraries(${backend}_binding_test PRIVATE GTest::gtest_main)
    target_compile_options(${backend}_binding_test PRIVATE -O0 -Wno-ignored-attributes)
    gtest_discover_tests(${backend}_binding_test DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()

check_binding(nvml nvml.h "${Python_SITELIB}/nvidia/cu13/include")
if(TARGET nvml_binding_test)
  target_include_directories(nvml_binding_test PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_compile_options(nvml_binding_test PRIVATE -Wno-deprecated-declarations)
endif()
check_binding(openvino openvino/c/openvino.h "${Python_SITELIB}/openvino/include")
check_binding(onnxruntime onnxruntime_c_api.h "${PROJECT_SOURCE_DIR}/build/onnxruntime/include/onnxruntime/core/session")
