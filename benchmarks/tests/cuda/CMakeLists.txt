# These objects replace the static CUDA runtime. That archive contains a single object, so a call
# that the stand-in does not define pulls in all of it, and linking fails with duplicate symbols.
add_library(stand_in OBJECT
  stand_in/capture.cpp
  stand_in/device.cpp
  stand_in/driver.cpp
  stand_in/graph.cpp
  stand_in/launch.cpp
  stand_in/memory.cpp
  stand_in/model.cpp
  stand_in/stream.cpp
  stand_in/unsupported.cpp
  stand_in/watch.cpp)
target_link_libraries(stand_in PUBLIC streamgauge::runtime)
set_target_properties(stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(stand_in_nvml SHARED stand_in/nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
streamgauge_precompile(stand_in cuda_runtime_api.h)

add_executable(stand-in-check)
target_link_libraries(stand-in-check PRIVATE streamgauge_check_main streamgauge_rules stand_in)
add_executable(stand-in-bench)
target_link_libraries(stand-in-bench PRIVATE streamgauge_bench_main streamgauge_cases stand_in)
add_executable(stand-in-planted-bench ../planted_cases.cpp)
target_link_libraries(stand-in-planted-bench
  PRIVATE streamgauge_bench_main streamgauge_cases stand_in)
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(stand-in-tests ${tests})
target_link_libraries(stand-in-tests
  PRIVATE streamgauge_runtime_tests streamgauge_bench_tests streamgauge_cases stand_in)
target_link_libraries(stand-in-tests PRIVATE stand_in_nvml)
streamgauge_add_test(stand-in-tests TEST_FILTER "StandIn*:*/cuda")
if(STREAMGAUGE_HAS_PYTHON)
  streamgauge_python_module(stand-in-python "${PROJECT_BINARY_DIR}/testing" stand_in)
endif()

if(STREAMGAUGE_NVTX)
  add_library(nvtx_recorder MODULE nvtx_recorder.cpp)
  target_include_directories(nvtx_recorder SYSTEM
    PRIVATE "${STREAMGAUGE_NVTX}" ${CUDAToolkit_INCLUDE_DIRS})
endif()
