# Runs in every build and writes the current commit to OUTPUT. An unchanged file is not touched.
set(commit unknown)
set(dirty unknown)
find_package(Git QUIET)
# Without this check, a source archive inside another repository would get that repository's commit.
if(GIT_FOUND AND EXISTS "${SOURCE}/.git")
  set(git "${GIT_EXECUTABLE}" -C "${SOURCE}" --no-optional-locks)
  execute_process(COMMAND ${git} rev-parse HEAD OUTPUT_VARIABLE head RESULT_VARIABLE failed
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    set(commit "${head}")
    execute_process(COMMAND ${git} status --porcelain --untracked-files=no OUTPUT_VARIABLE changes)
    if(changes STREQUAL "")
      set(dirty false)
    else()
      set(dirty true)
    endif()
  endif()
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT [[
#include "program/build.h"
const streamgauge::bench::Build streamgauge::bench::build{
    "@VERSION@", "@commit@", "@dirty@", "@COMPILER@", "@BUILD_TYPE@", "@BENCHMARK_VERSION@"};
]])
