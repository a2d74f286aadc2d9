cmake_minimum_required(VERSION 3.25)
project(streamgauge VERSION 0.1.0 LANGUAGES CXX)

set(STREAMGAUGE_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if nvcc is found")
set(STREAMGAUGE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread")
option(STREAMGAUGE_BENCHMARKS "Build streamgauge-bench and streamgauge-check" ${PROJECT_IS_TOP_LEVEL})
set(STREAMGAUGE_HARNESS AUTO CACHE STRING
    "Provide bench_main and check_main without STREAMGAUGE_BENCHMARKS: ON, OFF, or AUTO if that needs no download")
option(STREAMGAUGE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STREAMGAUGE_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
include(cmake/describe_build.cmake)

# Adds the files that match `pattern` in `folder`, and in a CUDA build also in `folder`/cuda.
# They need no list, because each file registers its own contents.
function(streamgauge_sources target folder pattern)
  set(patterns "${folder}/${pattern}")
  if(STREAMGAUGE_HAS_CUDA)
    list(APPEND patterns "${folder}/cuda/${pattern}")
  endif()
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${files})
endfunction()

if(STREAMGAUGE_TESTS)
  enable_testing()
  include(GoogleTest)
  function(streamgauge_add_test target)
    gtest_discover_tests(${target} ${ARGN} TEST_PREFIX ${target}: DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
  endfunction()
endif()

# Without this, a change anywhere shifts unrelated functions within their cache lines. That changes
# the time of a call that takes a few nanoseconds by up to a factor of two.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-falign-functions=64>)

add_subdirectory(runtime)
if(STREAMGAUGE_BENCHMARKS)
  add_subdirectory(benchmarks)
elseif(STREAMGAUGE_HAS_HARNESS)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL) # It is built only if a program links against it.
endif()
include(cmake/install.cmake)
