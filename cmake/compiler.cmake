# Sets the language standard, warnings, sanitizers and output folders.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endif()

if(STREAMGAUGE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${STREAMGAUGE_SANITIZE};-fno-sanitize-recover=all>")
  # With sanitizers, GCC falsely reports uninitialized values in its own standard library.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>")
  add_link_options("-fsanitize=${STREAMGAUGE_SANITIZE}")
endif()

# Enables warnings in the calling folder and its subfolders. Dependencies are not affected.
macro(streamgauge_warnings)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ${STREAMGAUGE_WERROR})
endmacro()

# Precompiles the standard headers, and any headers in the remaining arguments, for a target with
# many files. For most of our files, parsing these headers takes longer than the rest of the work.
function(streamgauge_precompile target)
  foreach(header algorithm atomic chrono condition_variable functional list map memory mutex
                 optional span stdexcept string thread variant vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
