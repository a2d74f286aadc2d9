add_compile_options(-O0)

add_library(streamgauge_runtime_tests OBJECT)
streamgauge_sources(streamgauge_runtime_tests "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
target_include_directories(streamgauge_runtime_tests PUBLIC .)
target_link_libraries(streamgauge_runtime_tests PUBLIC streamgauge::runtime GTest::gtest_main)
streamgauge_precompile(streamgauge_runtime_tests gtest/gtest.h streamgauge/streamgauge.h)

add_executable(streamgauge-runtime-tests)
target_link_libraries(streamgauge-runtime-tests PRIVATE streamgauge_runtime_tests)
add_dependencies(streamgauge-runtime-tests streamgauge_plugins)
streamgauge_add_test(streamgauge-runtime-tests)

# Sanitizers replace operator new, and add system calls and memory use.
if(NOT STREAMGAUGE_SANITIZE)
  add_executable(host-footprint footprint.cpp)
  target_link_libraries(host-footprint PRIVATE streamgauge::runtime GTest::gtest)
  set_target_properties(host-footprint PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
  streamgauge_add_test(host-footprint)
endif()
