target_sources(streamgauge_runtime PRIVATE
  counter.cpp
  event.cpp
  hooks.cpp
  placement.cpp
  stream.cpp
  timeline.cpp)
