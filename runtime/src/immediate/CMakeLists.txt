target_sources(streamgauge_runtime PRIVATE hooks.cpp)
