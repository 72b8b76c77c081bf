add_executable(bare_loop bare_loop.cpp)
target_include_directories(bare_loop PRIVATE "${PROJECT_SOURCE_DIR}/backends" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(bare_loop PRIVATE ${CMAKE_DL_LIBS})

add_executable(empty_call empty_call.cpp)
target_link_libraries(empty_call PRIVATE bakeoff_timing benchmark::benchmark_main)

bakeoff_backend("${CMAKE_CURRENT_SOURCE_DIR}/backends/idle" "${PROJECT_BINARY_DIR}/test-backends")
bakeoff_backend("${CMAKE_CURRENT_SOURCE_DIR}/backends/idle-python" "${PROJECT_BINARY_DIR}/test-backends")
