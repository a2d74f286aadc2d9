# `cmake --install` gives the library, its CMake package and the programs.
# `--component bundle` gives what scripts/bundle packs.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/streamgauge")

install(TARGETS streamgauge_runtime EXPORT streamgauge-targets)
install(DIRECTORY runtime/include/streamgauge TYPE INCLUDE)
install(EXPORT streamgauge-targets NAMESPACE streamgauge:: DESTINATION "${package_dir}")
configure_file(cmake/streamgauge-config.cmake.in streamgauge-config.cmake @ONLY)
write_basic_package_version_file(streamgauge-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/streamgauge-config.cmake"
              "${PROJECT_BINARY_DIR}/streamgauge-config-version.cmake"
        DESTINATION "${package_dir}")

if(NOT STREAMGAUGE_BENCHMARKS)
  return()
endif()
set(programs streamgauge-bench streamgauge-check)
install(TARGETS ${programs})

if(STREAMGAUGE_TESTS)
  set(bundle COMPONENT bundle EXCLUDE_FROM_ALL)
  install(TARGETS ${programs} streamgauge-runtime-tests streamgauge-bench-tests
          RUNTIME_DEPENDENCY_SET bundled RUNTIME ${bundle})
  # All but the C library, which belongs with the other machine's kernel and driver.
  install(RUNTIME_DEPENDENCY_SET bundled ${bundle}
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
endif()
