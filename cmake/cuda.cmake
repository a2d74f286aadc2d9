# Finds the CUDA Toolkit and sets STREAMGAUGE_HAS_CUDA.
set(STREAMGAUGE_HAS_CUDA OFF)
if(NOT STREAMGAUGE_CUDA)
  message(STATUS "streamgauge: CUDA is turned off")
  return()
endif()

# Not check_language, which remembers a failure and so would miss a toolkit that is installed later.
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

# Asked before enable_language, which fills in a default.
if(CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(architectures_were_chosen ON)
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None) # the runtime target names it, so that C++ projects get it too
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(CUDAToolkit_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "CUDA ${CUDAToolkit_VERSION} is too old: use 12 or later, or build without it "
                      "by -DSTREAMGAUGE_CUDA=OFF")
endif()
set(STREAMGAUGE_HAS_CUDA ON)

# Machine code for all that this nvcc knows from sm_75, and PTX of the newest for GPUs to come.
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
