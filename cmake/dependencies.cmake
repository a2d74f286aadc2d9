# The system's copy of each dependency if there is one, else a pinned download.
# The runtime library needs none of them.
find_package(Threads REQUIRED)
include(FetchContent)

macro(streamgauge_dependency name oldest url sha256)
  FetchContent_Declare(${name} URL "${url}" URL_HASH SHA256=${sha256} SYSTEM
                       FIND_PACKAGE_ARGS ${oldest} CONFIG)
  FetchContent_MakeAvailable(${name})
endmacro()

# These only affect downloaded copies.
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
set(BENCHMARK_ENABLE_WERROR OFF)
set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)
set(FMT_INSTALL OFF)

if(STREAMGAUGE_BENCHMARKS)
  streamgauge_dependency(benchmark 1.7.1
    https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
    32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981)
  streamgauge_dependency(CLI11 2.1
    https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
    f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
  streamgauge_dependency(fmt 9
    https://github.com/fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz
    1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811)
  streamgauge_dependency(nlohmann_json 3.10
    https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
endif()

if(STREAMGAUGE_TESTS)
  streamgauge_dependency(GTest 1.12
    https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
    8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7)
endif()
