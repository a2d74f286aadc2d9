add_compile_options(-O0)

add_library(streamgauge_runtime_tests OBJECT
  device_test.cpp
  event_test.cpp
  host_test.cpp
  probe_test.cpp
  stream_test.cpp
  task_test.cpp)
target_include_directories(streamgauge_runtime_tests PUBLIC .)
target_link_libraries(streamgauge_runtime_tests PUBLIC streamgauge::runtime GTest::gtest_main)
if(STREAMGAUGE_HAS_CUDA)
  target_sources(streamgauge_runtime_tests PRIVATE cuda/interop_test.cpp)
endif()

add_executable(streamgauge-runtime-tests)
target_link_libraries(streamgauge-runtime-tests PRIVATE streamgauge_runtime_tests)
streamgauge_add_test(streamgauge-runtime-tests)
