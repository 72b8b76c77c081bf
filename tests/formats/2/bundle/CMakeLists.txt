# After add_subdirectory() of this folder, link bundle::model for model.hpp, or bundle::predictor for predictor.hpp.
cmake_minimum_required(VERSION 3.21)
project(bundle LANGUAGES CXX)

set(RUNTIME_LIBRARY "" CACHE STRING "The runtime's shared library, as the program will find it. Default: the pip package's")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# This machine's pip package is of no use to another.
if(CMAKE_CROSSCOMPILING)
  set(without_python PYTHON=false)
endif()
foreach(stage compile link)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env "RUNTIME_LIBRARY=${RUNTIME_LIBRARY}" ${without_python}
            sh "${CMAKE_CURRENT_SOURCE_DIR}/native/flags.sh" ${stage}
    OUTPUT_VARIABLE ${stage}_flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" ${stage}_flags "${${stage}_flags}")
endforeach()

find_package(Threads REQUIRED)
add_library(bundle_model STATIC native/adapter.cpp)
add_library(bundle::model ALIAS bundle_model)
set_target_properties(bundle_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(bundle_model PUBLIC cxx_std_20)
target_include_directories(bundle_model PUBLIC . include)
target_compile_options(bundle_model PUBLIC ${compile_flags})
target_link_libraries(bundle_model PUBLIC ${link_flags} Threads::Threads ${CMAKE_DL_LIBS})
if(PROJECT_IS_TOP_LEVEL)
  add_executable(run run.cpp)
  target_link_libraries(run PRIVATE bundle::model)
endif()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/predictor.hpp")
  add_subdirectory(photos)
  add_library(bundle_predictor INTERFACE)
  add_library(bundle::predictor ALIAS bundle_predictor)
  target_link_libraries(bundle_predictor INTERFACE bundle_model bundle_photos)
  if(PROJECT_IS_TOP_LEVEL)
    add_executable(predict predict.cpp)
    target_link_libraries(predict PRIVATE bundle::predictor)
  endif()
endif()
