# For scripts/tests/binaries/test_plugins.py. In lib/ they would count as bundled.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
set(CMAKE_SHARED_MODULE_PREFIX "")
add_compile_options(-O0)

add_library(faulty_plugin MODULE faulty_plugin.cpp load_faults.cpp)
target_include_directories(faulty_plugin PRIVATE ../../include)
target_compile_definitions(faulty_plugin PRIVATE EXAMPLE="$<TARGET_FILE:streamgauge_plugin_example>")
target_link_libraries(faulty_plugin PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(faulty_plugin streamgauge_plugin_example)

if(OpenCL_FOUND)
  add_library(opencl_disguise MODULE opencl_disguise.cpp)
  target_include_directories(opencl_disguise SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(opencl_disguise PRIVATE ${CMAKE_DL_LIBS})
endif()
