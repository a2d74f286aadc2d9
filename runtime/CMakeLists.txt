streamgauge_warnings()

add_library(streamgauge_runtime STATIC
  src/backends.cpp
  src/cpu.cpp
  src/current.cpp
  src/device.cpp
  src/diagnosis.cpp
  src/gate.cpp
  src/log.cpp
  src/mailboxes.cpp
  src/probe.cpp
  src/task_runner.cpp
  src/host/counter.cpp
  src/host/event.cpp
  src/host/hooks.cpp
  src/host/stream.cpp
  src/host/timeline.cpp
  src/immediate/hooks.cpp)
add_library(streamgauge::runtime ALIAS streamgauge_runtime)
set_target_properties(streamgauge_runtime PROPERTIES EXPORT_NAME runtime POSITION_INDEPENDENT_CODE ON)
target_compile_features(streamgauge_runtime INTERFACE cxx_std_20)
target_include_directories(streamgauge_runtime PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(streamgauge_runtime PUBLIC Threads::Threads)

if(STREAMGAUGE_HAS_CUDA)
  target_sources(streamgauge_runtime PRIVATE
    src/cuda/event.cpp
    src/cuda/hooks.cpp
    src/cuda/host_function.cpp
    src/cuda/info.cpp
    src/cuda/kernels.cu
    src/cuda/nvml.cpp
    src/cuda/status.cpp
    src/cuda/stream.cpp)
  # Static, so that one binary starts with or without a driver.
  target_link_libraries(streamgauge_runtime PUBLIC CUDA::cudart_static PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(streamgauge_runtime PRIVATE src/cuda/absent.cpp)
endif()

if(STREAMGAUGE_TESTS)
  add_subdirectory(tests)
endif()
