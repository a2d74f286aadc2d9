# Adds the library streamgauge_build, which tells the harness and the checker how their program was
# built. It describes the top-level project, so a user's results carry the user's commit. The
# installed package calls this function too.
function(streamgauge_describe_build)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "VERSION;BENCHMARK_VERSION;INCLUDE;PLUGINS" "")
  if(TARGET streamgauge_build)
    return()
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/streamgauge_build.cpp")
  add_custom_target(streamgauge_commit
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${CMAKE_SOURCE_DIR}" "-DOUTPUT=${output}"
            "-DVERSION=${arg_VERSION}" "-DBUILD_TYPE=$<CONFIG>"
            "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
            "-DBENCHMARK_VERSION=${arg_BENCHMARK_VERSION}" "-DPLUGINS=${arg_PLUGINS}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/commit.cmake"
    BYPRODUCTS "${output}" COMMENT "Reading the commit" VERBATIM)
  add_library(streamgauge_build STATIC EXCLUDE_FROM_ALL "${output}")
  target_include_directories(streamgauge_build PRIVATE "${arg_INCLUDE}")
  add_dependencies(streamgauge_build streamgauge_commit)
endfunction()
