cmake_minimum_required(VERSION 3.25)
project(bakeoff VERSION 0.1.0 LANGUAGES CXX)

option(BAKEOFF_TESTS "Build the tests and the benchmarks' programs" OFF)
option(BAKEOFF_WERROR "Treat warnings as errors" OFF)
option(BAKEOFF_SANITIZE "Build with ASan and UBSan" OFF)
option(BAKEOFF_FUZZ "Build for libFuzzer; needs Clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layout.cmake)

add_subdirectory(src)

file(GLOB backend_manifests CONFIGURE_DEPENDS backends/*/backend.toml)
foreach(manifest IN LISTS backend_manifests)
  cmake_path(GET manifest PARENT_PATH folder)
  bakeoff_backend("${folder}" "${BAKEOFF_HOME}/backends")
endforeach()

bakeoff_place_folder("${PROJECT_SOURCE_DIR}/python/bakeoff" "${BAKEOFF_HOME}")
bakeoff_place_folder("${PROJECT_SOURCE_DIR}/include" "${BAKEOFF_HOME}/include")
bakeoff_place_folder("${PROJECT_SOURCE_DIR}/ship" "${BAKEOFF_HOME}/ship")
bakeoff_place("${PROJECT_SOURCE_DIR}/examples/mnist/digits.onnx" "${BAKEOFF_HOME}")

if(NOT SKBUILD)
  # A wheel has a console script in place of this link.
  file(CREATE_LINK ../lib/bakeoff/bin/bakeoff "${PROJECT_BINARY_DIR}/lib/bakeoff-link" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/lib/bakeoff-link" DESTINATION bin RENAME bakeoff)
endif()

if(BAKEOFF_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(benchmarks)
  endif()
endif()
