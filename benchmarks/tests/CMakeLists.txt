add_library(streamgauge_bench_tests OBJECT case_test.cpp cases_test.cpp runner_test.cpp)
target_include_directories(streamgauge_bench_tests PUBLIC "${PROJECT_SOURCE_DIR}/runtime/tests")
target_link_libraries(streamgauge_bench_tests
  PUBLIC streamgauge_harness benchmark::benchmark GTest::gtest_main)

add_executable(streamgauge-bench-tests)
target_link_libraries(streamgauge-bench-tests PRIVATE streamgauge_bench_tests streamgauge_cases)
streamgauge_add_test(streamgauge-bench-tests)

if(STREAMGAUGE_HAS_CUDA AND STREAMGAUGE_NVTX)
  add_library(nvtx_recorder MODULE cuda/nvtx_recorder.cpp)
  target_include_directories(nvtx_recorder SYSTEM
    PRIVATE "${STREAMGAUGE_NVTX}" ${CUDAToolkit_INCLUDE_DIRS})
endif()
