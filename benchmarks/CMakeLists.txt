streamgauge_warnings()
include_directories(.)

add_custom_target(streamgauge_commit
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" -DOUTPUT=build.cpp
          "-DVERSION=${PROJECT_VERSION}" "-DBUILD_TYPE=$<CONFIG>"
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
          "-DBENCHMARK_VERSION=$<IF:$<BOOL:${benchmark_VERSION}>,${benchmark_VERSION},${pinned_benchmark}>"
          -P "${PROJECT_SOURCE_DIR}/cmake/commit.cmake"
  BYPRODUCTS build.cpp COMMENT "Reading the commit" VERBATIM)

add_library(streamgauge_program STATIC program/program.cpp "${CMAKE_CURRENT_BINARY_DIR}/build.cpp")
target_link_libraries(streamgauge_program PUBLIC streamgauge::runtime fmt::fmt)

# ---- streamgauge-bench

# Cases register themselves during static initialisation. They must be an object library, because
# the linker would drop them from an archive.
add_library(streamgauge_cases OBJECT)
streamgauge_sources(streamgauge_cases cases *.cpp)
streamgauge_sources(streamgauge_cases cases *.cu)
streamgauge_sources(streamgauge_cases cases/support *.cpp)
target_link_libraries(streamgauge_cases PUBLIC streamgauge_harness streamgauge_lstm)

add_library(streamgauge_harness STATIC
  harness/axis.cpp
  harness/case.cpp
  harness/catalogue.cpp
  harness/cores.cpp
  harness/cpu_stopwatch.cpp
  harness/machine.cpp
  harness/reporter.cpp
  harness/runner.cpp
  harness/serve.cpp
  harness/statistics.cpp
  harness/stopwatch.cpp
  harness/worker_threads.cpp)
target_link_libraries(streamgauge_harness
  PUBLIC streamgauge_program
  PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)

if(STREAMGAUGE_HAS_CUDA)
  find_path(STREAMGAUGE_NVTX nvtx3/nvToolsExtCudaRt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(STREAMGAUGE_HAS_CUDA AND STREAMGAUGE_NVTX)
  target_sources(streamgauge_harness PRIVATE harness/cuda/trace.cpp)
  target_include_directories(streamgauge_harness SYSTEM PRIVATE "${STREAMGAUGE_NVTX}")
else()
  target_sources(streamgauge_harness PRIVATE harness/trace_absent.cpp)
endif()

add_library(streamgauge_bench_main OBJECT harness/flags.cpp harness/main.cpp)
target_link_libraries(streamgauge_bench_main
  PUBLIC streamgauge_harness benchmark::benchmark CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(streamgauge-bench)
target_link_libraries(streamgauge-bench PRIVATE streamgauge_bench_main streamgauge_cases)

# ---- streamgauge-check

add_subdirectory(semantics)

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
target_link_libraries(streamgauge_checker
  PUBLIC streamgauge_program PRIVATE nlohmann_json::nlohmann_json)

add_library(streamgauge_check_main OBJECT checker/main.cpp)
target_link_libraries(streamgauge_check_main PUBLIC streamgauge_checker CLI11::CLI11)

add_executable(streamgauge-check)
target_link_libraries(streamgauge-check PRIVATE streamgauge_check_main streamgauge_rules)

add_dependencies(streamgauge-bench streamgauge_plugins)
add_dependencies(streamgauge-check streamgauge_plugins)

# These targets contain no timed code, and optimising them would double the build time.
foreach(target bench_main check_main checker rules)
  target_compile_options(streamgauge_${target} PRIVATE -O0)
endforeach()

foreach(target cases checker harness rules)
  streamgauge_precompile(streamgauge_${target} fmt/format.h streamgauge/streamgauge.h)
endforeach()

add_subdirectory(lstm)
if(STREAMGAUGE_TESTS)
  add_subdirectory(tests)
  add_subdirectory(lstm/tests)
endif()
