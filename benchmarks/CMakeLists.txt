streamgauge_warnings()
include_directories(.)

# ---- The libraries that our programs and those of users link against

# Our own programs find the bundled plugins next to themselves, wherever they are moved.
set(plugins "")
if(NOT PROJECT_IS_TOP_LEVEL)
  set(plugins "${PROJECT_BINARY_DIR}/lib/streamgauge")
endif()
streamgauge_describe_build(VERSION "${PROJECT_VERSION}" BENCHMARK_VERSION "${benchmark_VERSION}"
                           INCLUDE "${CMAKE_CURRENT_SOURCE_DIR}/include" PLUGINS "${plugins}")

# cmake/install.cmake explains how an installed package gets the BUILD_INTERFACE libraries.
set(public_headers "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
set(json $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set(google_benchmark $<BUILD_INTERFACE:benchmark::benchmark>)

add_library(streamgauge_program STATIC program/program.cpp)
target_include_directories(streamgauge_program PUBLIC ${public_headers} PRIVATE ../runtime/src)
target_link_libraries(streamgauge_program
  PUBLIC streamgauge::runtime $<BUILD_INTERFACE:fmt::fmt> PRIVATE $<BUILD_INTERFACE:streamgauge_build>)

add_library(streamgauge_harness STATIC
  harness/axis.cpp
  harness/case.cpp
  harness/catalogue.cpp
  harness/cores.cpp
  harness/cpu_stopwatch.cpp
  harness/machine.cpp
  harness/reporter.cpp
  harness/runner.cpp
  harness/sampler.cpp
  harness/serve.cpp
  harness/statistics.cpp
  harness/stopwatch.cpp
  harness/worker_threads.cpp)
target_include_directories(streamgauge_harness PRIVATE ../runtime/src)
target_link_libraries(streamgauge_harness PUBLIC streamgauge_program PRIVATE ${google_benchmark} ${json})

if(STREAMGAUGE_HAS_CUDA)
  find_path(STREAMGAUGE_NVTX nvtx3/nvToolsExtCudaRt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(STREAMGAUGE_HAS_CUDA AND STREAMGAUGE_NVTX)
  target_sources(streamgauge_harness PRIVATE harness/cuda/trace.cpp)
  target_include_directories(streamgauge_harness SYSTEM PRIVATE "${STREAMGAUGE_NVTX}")
else()
  target_sources(streamgauge_harness PRIVATE harness/trace_absent.cpp)
endif()

add_library(streamgauge_checker STATIC
  checker/blocked_call.cpp
  checker/channel.cpp
  checker/child.cpp
  checker/follow.cpp
  checker/handles.cpp
  checker/progress.cpp
  checker/report.cpp
  checker/rule.cpp
  checker/supervisor.cpp
  checker/trial.cpp
  checker/worker.cpp
  semantics/random/execution.cpp
  semantics/random/model.cpp
  semantics/random/program.cpp)
target_link_libraries(streamgauge_checker PUBLIC streamgauge_program PRIVATE ${json})

add_library(streamgauge_bench_main STATIC harness/flags.cpp harness/main.cpp)
target_link_libraries(streamgauge_bench_main PRIVATE streamgauge_harness ${google_benchmark})
add_library(streamgauge_check_main STATIC checker/main.cpp)
target_link_libraries(streamgauge_check_main PRIVATE streamgauge_checker)

foreach(name bench_main check_main)
  set(target streamgauge_${name})
  add_library(streamgauge::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} PUBLIC ${public_headers})
  target_link_libraries(${target} PUBLIC streamgauge::runtime PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
  # This is not the feature cuda_std_20, because CMake knows that only from version 3.25.2 on.
  target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  add_dependencies(${target} streamgauge_plugins)
endforeach()
foreach(name checker harness program)
  set_target_properties(streamgauge_${name} PROPERTIES EXPORT_NAME detail_${name})
endforeach()

# These targets contain no timed code, and optimising them would double the build time.
foreach(name bench_main check_main checker)
  target_compile_options(streamgauge_${name} PRIVATE -O0)
endforeach()
foreach(name checker harness)
  streamgauge_precompile(streamgauge_${name} fmt/format.h streamgauge/streamgauge.h)
endforeach()

if(NOT STREAMGAUGE_BENCHMARKS)
  return()
endif()

# ---- streamgauge-bench and streamgauge-check

# Cases and rules register themselves during static initialisation. They must be in object
# libraries, because the linker would drop them from an archive.
add_library(streamgauge_cases OBJECT)
streamgauge_sources(streamgauge_cases cases *.cpp)
streamgauge_sources(streamgauge_cases cases *.cu)
streamgauge_sources(streamgauge_cases cases/support *.cpp)
target_link_libraries(streamgauge_cases PUBLIC streamgauge_harness streamgauge_lstm)

add_subdirectory(semantics)
target_compile_options(streamgauge_rules PRIVATE -O0)
foreach(name cases rules)
  streamgauge_precompile(streamgauge_${name} fmt/format.h streamgauge/streamgauge.h)
endforeach()

add_executable(streamgauge-bench)
target_link_libraries(streamgauge-bench PRIVATE streamgauge_bench_main streamgauge_cases)
add_executable(streamgauge-check)
target_link_libraries(streamgauge-check PRIVATE streamgauge_check_main streamgauge_rules)

add_subdirectory(lstm)
if(STREAMGAUGE_TESTS)
  add_subdirectory(tests)
  add_subdirectory(lstm/tests)
endif()
