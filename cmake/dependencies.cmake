# Uses the system's copy of each dependency if there is one, and otherwise downloads a pinned version.
# The runtime library needs none of them.
find_package(Threads REQUIRED)
include(FetchContent)

# A parent project may have added its own copy, which is then used.
macro(streamgauge_dependency name url sha256)
  if(NOT TARGET ${name}::${name})
    FetchContent_Declare(${name} URL "${url}" URL_HASH SHA256=${sha256} SYSTEM
                         FIND_PACKAGE_ARGS ${minimum_${name}} CONFIG)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

# These only affect downloaded copies.
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
set(BENCHMARK_ENABLE_WERROR OFF)
set(BUILD_GMOCK OFF)
set(BUILD_SHARED_LIBS OFF)
set(INSTALL_GTEST OFF)
set(FMT_INSTALL OFF)

# .ci/run reads these two lines, and builds with the same versions under the newest clang.
set(pinned_benchmark 1.9.5)
set(pinned_fmt 12.1.0)

set(minimum_benchmark 1.7.1)
set(minimum_CLI11 2.1)
set(minimum_fmt 9)
set(minimum_GTest 1.12)
set(minimum_nlohmann_json 3.10)

# A project that only uses the runtime must not need a network.
set(STREAMGAUGE_HAS_HARNESS ON)
if(NOT STREAMGAUGE_BENCHMARKS AND STREAMGAUGE_HARNESS STREQUAL "AUTO")
  foreach(name benchmark CLI11 fmt nlohmann_json)
    if(NOT TARGET ${name}::${name})
      find_package(${name} ${minimum_${name}} CONFIG QUIET)
    endif()
    if(NOT TARGET ${name}::${name})
      message(STATUS "streamgauge: ${name} was not found, so there is no streamgauge::bench_main "
                     "or streamgauge::check_main; pass -DSTREAMGAUGE_HARNESS=ON to download it")
      set(STREAMGAUGE_HAS_HARNESS OFF)
    endif()
  endforeach()
elseif(NOT STREAMGAUGE_BENCHMARKS AND NOT STREAMGAUGE_HARNESS)
  set(STREAMGAUGE_HAS_HARNESS OFF)
endif()

if(STREAMGAUGE_HAS_HARNESS)
  if(TARGET benchmark::benchmark AND NOT benchmark_VERSION)
    set(benchmark_VERSION unknown)
  endif()
  streamgauge_dependency(benchmark
    https://github.com/google/benchmark/archive/refs/tags/v${pinned_benchmark}.tar.gz
    9631341c82bac4a288bef951f8b26b41f69021794184ece969f8473977eaa340)
  streamgauge_dependency(CLI11
    https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
    f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
  streamgauge_dependency(fmt
    https://github.com/fmtlib/fmt/archive/refs/tags/${pinned_fmt}.tar.gz
    ea7de4299689e12b6dddd392f9896f08fb0777ac7168897a244a6d6085043fea)
  streamgauge_dependency(nlohmann_json
    https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
  if(NOT benchmark_VERSION)
    set(benchmark_VERSION ${pinned_benchmark})
  endif()
endif()

if(STREAMGAUGE_TESTS)
  streamgauge_dependency(GTest
    https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
    8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7)
endif()

# The Python module is built for one interpreter: Python_EXECUTABLE, or by default the one in .venv.
# Sanitizer builds omit the module, because an ordinary interpreter could not load it.
set(STREAMGAUGE_PYTHON AUTO CACHE STRING
    "Build the Python module: ON, OFF, or AUTO if Python's headers and pybind11 are found")
set(STREAMGAUGE_HAS_PYTHON OFF)
if(STREAMGAUGE_PYTHON AND PROJECT_IS_TOP_LEVEL AND NOT STREAMGAUGE_SANITIZE)
  if(NOT Python_EXECUTABLE AND EXISTS "${PROJECT_SOURCE_DIR}/.venv/bin/python")
    set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/.venv/bin/python")
  endif()
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m pybind11 --cmakedir ERROR_QUIET
                    OUTPUT_VARIABLE from_pip OUTPUT_STRIP_TRAILING_WHITESPACE)
    separate_arguments(from_pip UNIX_COMMAND "${from_pip}") # removes the shell quoting
    set(PYBIND11_NOPYTHON ON) # only the headers are needed
    find_package(pybind11 3 CONFIG QUIET HINTS ${from_pip})
  endif()
  if(pybind11_FOUND)
    set(STREAMGAUGE_HAS_PYTHON ON)
  elseif(STREAMGAUGE_PYTHON STREQUAL "AUTO")
    message(STATUS "streamgauge: skipping the Python module; it needs Python's headers and pybind11")
  else()
    message(FATAL_ERROR "STREAMGAUGE_PYTHON is ON, but Python's headers (python3-dev) or pybind11 3 "
                        "(pip install pybind11) were not found; install them, or pass "
                        "-DSTREAMGAUGE_PYTHON=OFF to build without the module")
  endif()
endif()
