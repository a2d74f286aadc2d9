cmake_minimum_required(VERSION 3.25)
project(own_benchmarks CXX)

# Without nvcc, or with -DCMAKE_CUDA_COMPILER=OFF, only the CPU twin is built.
find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
endif()
find_package(streamgauge REQUIRED)

add_library(saxpy STATIC saxpy.cpp)
target_link_libraries(saxpy PUBLIC streamgauge::runtime)
if(CMAKE_CUDA_COMPILER)
  target_sources(saxpy PRIVATE saxpy_kernel.cu)
  target_compile_definitions(saxpy PRIVATE SAXPY_HAS_CUDA)
endif()

add_executable(my_bench cases.cpp)
target_link_libraries(my_bench PRIVATE saxpy streamgauge::bench_main)

add_executable(my_rules rules.cpp)
target_link_libraries(my_rules PRIVATE saxpy streamgauge::check_main)
