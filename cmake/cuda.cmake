# Finds the CUDA Toolkit and sets STREAMGAUGE_HAS_CUDA.
set(STREAMGAUGE_HAS_CUDA OFF)
if(NOT STREAMGAUGE_CUDA)
  message(STATUS "streamgauge: CUDA is turned off")
  return()
endif()

# check_language is not used because it caches a failure, and would miss a toolkit installed later.
find_program(STREAMGAUGE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  if(STREAMGAUGE_NVCC)
    set(CMAKE_CUDA_COMPILER "${STREAMGAUGE_NVCC}")
  elseif(STREAMGAUGE_CUDA STREQUAL "AUTO")
    message(STATUS "streamgauge: no nvcc found, so this build has only the CPU back ends")
    return()
  else()
    message(FATAL_ERROR "STREAMGAUGE_CUDA is ON, but nvcc was not found; put it on PATH")
  endif()
endif()

# This check must come before enable_language, which sets a default.
if(CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(architectures_were_chosen ON)
endif()
set(CMAKE_CUDA_STANDARD 17)
# The runtime target links the CUDA runtime explicitly, so that C++-only projects get it too.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(CUDAToolkit_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "CUDA ${CUDAToolkit_VERSION} is too old: use 12 or later, or build without it "
                      "by passing -DSTREAMGAUGE_CUDA=OFF")
endif()
set(STREAMGAUGE_HAS_CUDA ON)

# Generate machine code for every architecture from sm_75 that this nvcc supports. Add PTX for the
# newest one, so that future GPUs can run the kernels too.
if(NOT architectures_were_chosen)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE codes
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" architectures "${codes}")
  list(FILTER architectures INCLUDE REGEX "^(7[5-9]|[89][0-9]|[0-9][0-9][0-9])$")
  list(REMOVE_DUPLICATES architectures)
  list(SORT architectures COMPARE NATURAL)
  list(POP_BACK architectures newest)
  list(TRANSFORM architectures APPEND "-real")
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} ${newest} CACHE STRING "CUDA architectures" FORCE)
endif()
