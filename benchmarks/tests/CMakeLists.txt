add_compile_options(-O0)

add_library(streamgauge_bench_tests OBJECT
  case_test.cpp cases_test.cpp random_test.cpp runner_test.cpp)
target_include_directories(streamgauge_bench_tests PUBLIC "${PROJECT_SOURCE_DIR}/runtime/tests")
target_link_libraries(streamgauge_bench_tests
  PUBLIC streamgauge_harness streamgauge_checker benchmark::benchmark GTest::gtest_main)

add_executable(streamgauge-bench-tests)
target_link_libraries(streamgauge-bench-tests PRIVATE streamgauge_bench_tests streamgauge_cases)
streamgauge_add_test(streamgauge-bench-tests)

# What follows is for scripts/tests, and stays out of bin/ so that nothing else finds it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")

add_library(faulty_backend OBJECT faulty_backend.cpp)
target_link_libraries(faulty_backend PUBLIC streamgauge::runtime)
add_executable(faulty-check)
target_link_libraries(faulty-check PRIVATE streamgauge_check_main streamgauge_rules faulty_backend)
add_executable(faulty-bench)
target_link_libraries(faulty-bench PRIVATE streamgauge_bench_main streamgauge_cases faulty_backend)

if(NOT STREAMGAUGE_HAS_CUDA)
  return()
endif()

# Linked as objects, these take the place of the static CUDA runtime. That archive is one object,
# so a call that they lack pulls all of it in and fails the link with duplicate symbols.
add_library(stand_in OBJECT
  cuda/stand_in/device.cpp
  cuda/stand_in/launch.cpp
  cuda/stand_in/model.cpp
  cuda/stand_in/stream.cpp
  cuda/stand_in/unsupported.cpp)
target_link_libraries(stand_in PUBLIC streamgauge::runtime)

add_executable(stand-in-check)
target_link_libraries(stand-in-check PRIVATE streamgauge_check_main streamgauge_rules stand_in)
add_executable(stand-in-bench)
target_link_libraries(stand-in-bench PRIVATE streamgauge_bench_main streamgauge_cases stand_in)
add_executable(stand-in-tests cuda/back_end_test.cpp)
target_link_libraries(stand-in-tests
  PRIVATE streamgauge_runtime_tests streamgauge_bench_tests streamgauge_cases stand_in)
streamgauge_add_test(stand-in-tests TEST_FILTER "StandIn.*:*/cuda")

if(STREAMGAUGE_NVTX)
  add_library(nvtx_recorder MODULE cuda/nvtx_recorder.cpp)
  target_include_directories(nvtx_recorder SYSTEM
    PRIVATE "${STREAMGAUGE_NVTX}" ${CUDAToolkit_INCLUDE_DIRS})
endif()
