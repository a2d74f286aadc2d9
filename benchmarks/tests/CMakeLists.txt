add_compile_options(-O0)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_library(streamgauge_bench_tests OBJECT ${tests} planted_backend.cpp)
target_include_directories(streamgauge_bench_tests PUBLIC "${PROJECT_SOURCE_DIR}/runtime/tests")
target_link_libraries(streamgauge_bench_tests
  PUBLIC streamgauge_harness streamgauge_checker benchmark::benchmark GTest::gtest_main)
streamgauge_precompile(streamgauge_bench_tests gtest/gtest.h streamgauge/streamgauge.h)

add_executable(streamgauge-bench-tests)
target_link_libraries(streamgauge-bench-tests PRIVATE streamgauge_bench_tests streamgauge_cases)
add_dependencies(streamgauge-bench-tests streamgauge_plugins)
streamgauge_add_test(streamgauge-bench-tests)

# scripts/gpu-check uses this program to plant a slowdown on a machine without a compiler.
add_executable(streamgauge-planted-bench planted_cases.cpp)
target_compile_options(streamgauge-planted-bench PRIVATE -O2)
target_link_libraries(streamgauge-planted-bench PRIVATE streamgauge_bench_main streamgauge_cases)

# The remaining targets are only for scripts/tests, so they are kept out of bin/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")

add_library(faulty_backend OBJECT faulty_backend.cpp)
target_link_libraries(faulty_backend PUBLIC streamgauge::runtime)
add_executable(faulty-check)
target_link_libraries(faulty-check PRIVATE streamgauge_check_main streamgauge_rules faulty_backend)
add_executable(faulty-bench)
target_link_libraries(faulty-bench PRIVATE streamgauge_bench_main streamgauge_cases faulty_backend)
add_subdirectory(allocator)

# This only gives clang-tidy the flags for the example. Its tests build it as a separate project.
file(GLOB example "${PROJECT_SOURCE_DIR}/examples/own-benchmarks/*.cpp")
add_library(own_benchmarks_example OBJECT EXCLUDE_FROM_ALL ${example})
target_link_libraries(own_benchmarks_example PRIVATE streamgauge::bench_main)

if(STREAMGAUGE_HAS_CUDA)
  add_subdirectory(cuda)
endif()
