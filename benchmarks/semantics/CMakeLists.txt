# Rules are checked in this order.
add_library(streamgauge_rules OBJECT
  order.cpp
  copy.cpp
  stream.cpp
  default_stream.cpp
  priority.cpp
  event.cpp
  visibility.cpp
  wait.cpp
  elapsed.cpp
  device.cpp
  two_devices.cpp
  current.cpp
  host_function.cpp
  error.cpp
  allocator.cpp
  load/capacity.cpp
  load/sizes.cpp
  load/threads.cpp
  load/rare.cpp
  random/rule.cpp)
if(STREAMGAUGE_HAS_CUDA)
  target_sources(streamgauge_rules PRIVATE
    cuda/defaults.cpp
    cuda/blocking.cpp
    cuda/capture.cpp
    cuda/ipc.cpp
    cuda/memory.cpp
    cuda/error.cpp)
endif()
target_link_libraries(streamgauge_rules PUBLIC streamgauge_checker)
