# The bundled plugins. Each includes plugin.h, and does not link against the runtime.
add_custom_target(streamgauge_plugins)
add_compile_options(-Wno-missing-field-initializers)  # a table omits its optional functions

function(streamgauge_plugin name)
  set(target streamgauge_plugin_${name})
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} PRIVATE ../include)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/streamgauge" INSTALL_RPATH "$ORIGIN/..")
  add_dependencies(streamgauge_plugins ${target})

  set(folder "${CMAKE_INSTALL_LIBDIR}/streamgauge")
  install(TARGETS ${target} LIBRARY DESTINATION "${folder}")
  # The bundle omits OpenCL's loader, because that must match the target machine's drivers.
  install(TARGETS ${target} LIBRARY DESTINATION "${folder}" COMPONENT bundle EXCLUDE_FROM_ALL)
endfunction()

streamgauge_plugin(example example/example.cpp)

find_package(OpenCL 2.0 QUIET)
if(OpenCL_FOUND)
  streamgauge_plugin(opencl
    opencl/context.cpp
    opencl/device.cpp
    opencl/drivers.cpp
    opencl/gates.cpp
    opencl/host_functions.cpp
    opencl/plugin.cpp
    opencl/stream.cpp
    opencl/user_event.cpp)
  target_link_libraries(streamgauge_plugin_opencl PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
else()
  message(STATUS "No OpenCL headers and loader, so no opencl plugin")
endif()

if(STREAMGAUGE_TESTS)
  add_subdirectory(tests)
endif()
