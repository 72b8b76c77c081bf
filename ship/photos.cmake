# This is the library of include/bakeoff/photos.h. On Debian, Ubuntu or Raspberry Pi OS it needs
#   sudo apt-get install libjpeg-dev libpng-dev libwebp-dev libhwy-dev libfmt-dev libutf8proc-dev nlohmann-json3-dev
cmake_minimum_required(VERSION 3.21)
project(bundle_photos LANGUAGES CXX)

find_package(fmt REQUIRED)
find_package(hwy REQUIRED CONFIG)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
foreach(name utf8proc webp webpdemux)
  find_library(${name}_LIBRARY ${name} REQUIRED)
endforeach()

file(GLOB_RECURSE sources base/*.cpp inputs/*.cpp)
add_library(bundle_photos STATIC ${sources})
set_target_properties(bundle_photos PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
# Highway includes the first again for each instruction set, and the target for Python has the second too.
set_source_files_properties(inputs/image/kernels.cpp inputs/shipped/c_interface.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_features(bundle_photos PUBLIC cxx_std_20)
# An application's build without a type would otherwise resize photos many times slower than was timed.
target_compile_options(bundle_photos PRIVATE $<$<CONFIG:>:-O2>)
target_include_directories(bundle_photos PRIVATE . PUBLIC ../include)
target_link_libraries(bundle_photos PUBLIC nlohmann_json::nlohmann_json PRIVATE
  fmt::fmt hwy::hwy JPEG::JPEG PNG::PNG ${webpdemux_LIBRARY} ${webp_LIBRARY} ${utf8proc_LIBRARY} Threads::Threads)

# predict.py loads this, on a machine for which the bundle has no library yet.
add_library(for_python MODULE EXCLUDE_FROM_ALL inputs/shipped/c_interface.cpp)
target_include_directories(for_python PRIVATE .)
target_link_libraries(for_python PRIVATE bundle_photos fmt::fmt)
set_target_properties(for_python PROPERTIES OUTPUT_NAME bakeoff_photos CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/../lib/${CMAKE_SYSTEM_PROCESSOR}")
