# `cmake --install` installs the libraries, their CMake package and the programs.
# `--component bundle` and `--component wheel` install the files of a bundle and of a wheel instead.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/streamgauge")
set(private_dir "${CMAKE_INSTALL_LIBDIR}/streamgauge")

install(TARGETS streamgauge_runtime EXPORT streamgauge-targets)
install(DIRECTORY runtime/include/streamgauge TYPE INCLUDE)

if(STREAMGAUGE_BENCHMARKS)
  install(TARGETS streamgauge_bench_main streamgauge_check_main streamgauge_checker
                  streamgauge_harness streamgauge_program EXPORT streamgauge-targets)
  install(DIRECTORY benchmarks/include/streamgauge TYPE INCLUDE)
  install(FILES cmake/commit.cmake cmake/describe_build.cmake DESTINATION "${package_dir}")

  # The package links these two libraries by their paths. A user then needs neither their headers
  # nor their CMake packages, and their target names stay free. A static library, such as a
  # downloaded one, is copied into the prefix.
  foreach(name benchmark fmt)
    get_target_property(type ${name}::${name} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      set(${name}_file "$<TARGET_SONAME_FILE:${name}::${name}>")
    else()
      install(FILES "$<TARGET_FILE:${name}::${name}>" DESTINATION "${private_dir}" RENAME lib${name}.a)
      set(${name}_file "\${streamgauge_PRIVATE_DIR}/lib${name}.a")
    endif()
  endforeach()
endif()

install(EXPORT streamgauge-targets NAMESPACE streamgauge:: DESTINATION "${package_dir}")
configure_package_config_file(cmake/streamgauge-config.cmake.in streamgauge-config.cmake.in
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR private_dir
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
file(GENERATE OUTPUT streamgauge-config.cmake INPUT "${PROJECT_BINARY_DIR}/streamgauge-config.cmake.in")
write_basic_package_version_file(streamgauge-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/streamgauge-config.cmake"
              "${PROJECT_BINARY_DIR}/streamgauge-config-version.cmake"
        DESTINATION "${package_dir}")

if(NOT STREAMGAUGE_BENCHMARKS)
  return()
endif()
set(programs streamgauge-bench streamgauge-check)
install(TARGETS ${programs})

# The C library is never packed, because it must match the target machine's kernel and driver.
set(c_library "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
# A report holds a run against the reference run for its GPU model.
set(reference_runs FILES_MATCHING PATTERN cuda-0.json PATTERN local EXCLUDE)

if(STREAMGAUGE_HAS_PYTHON)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  get_target_property(plugins streamgauge_plugins MANUALLY_ADDED_DEPENDENCIES)
  install(TARGETS streamgauge_python LIBRARY DESTINATION python ${wheel})
  install(TARGETS ${plugins} LIBRARY DESTINATION "${private_dir}" ${wheel})
  install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET in_wheel RUNTIME ${wheel})
  install(DIRECTORY reports DESTINATION . ${wheel} ${reference_runs})
  # A wheel also omits the C++ library. A process loads only one, and PyTorch may need a newer one.
  install(RUNTIME_DEPENDENCY_SET in_wheel ${wheel}
          PRE_EXCLUDE_REGEXES ${c_library} "^lib(stdc\\+\\+|gcc_s)\\.so")
endif()

if(STREAMGAUGE_TESTS)
  set(bundle COMPONENT bundle EXCLUDE_FROM_ALL)
  list(APPEND programs streamgauge-runtime-tests streamgauge-bench-tests streamgauge-planted-bench)
  add_custom_target(bundled_programs)
  add_dependencies(bundled_programs ${programs} streamgauge_plugins)
  install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET bundled RUNTIME ${bundle})
  install(RUNTIME_DEPENDENCY_SET bundled ${bundle} PRE_EXCLUDE_REGEXES ${c_library})
  install(DIRECTORY reports DESTINATION . ${bundle} ${reference_runs})
endif()
