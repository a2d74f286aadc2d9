streamgauge_warnings()

add_library(streamgauge_runtime STATIC)
add_library(streamgauge::runtime ALIAS streamgauge_runtime)
set_target_properties(streamgauge_runtime PROPERTIES EXPORT_NAME runtime POSITION_INDEPENDENT_CODE ON)
target_compile_features(streamgauge_runtime INTERFACE cxx_std_20)
target_include_directories(streamgauge_runtime PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(streamgauge_runtime PUBLIC Threads::Threads)
streamgauge_precompile(streamgauge_runtime)

add_subdirectory(src/allocator)
add_subdirectory(src/audit)
add_subdirectory(src/core)
add_subdirectory(src/cuda)
add_subdirectory(src/host)
add_subdirectory(src/immediate)
add_subdirectory(src/plugin)

add_subdirectory(plugins)
add_subdirectory(python)
if(STREAMGAUGE_TESTS)
  add_subdirectory(tests)
endif()
