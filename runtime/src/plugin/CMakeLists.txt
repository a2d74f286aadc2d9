# The back end that calls a plugin.
target_sources(streamgauge_runtime PRIVATE
  backend.cpp
  bundled.cpp
  event.cpp
  stream.cpp
  table.cpp)
set_source_files_properties(bundled.cpp TARGET_DIRECTORY streamgauge_runtime
  PROPERTIES COMPILE_DEFINITIONS STREAMGAUGE_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
target_link_libraries(streamgauge_runtime PRIVATE ${CMAKE_DL_LIBS})
