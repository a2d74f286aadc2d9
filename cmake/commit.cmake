# Runs in every build and writes the current commit to OUTPUT. An unchanged file is not touched.
set(commit unknown)
set(dirty unknown)
find_package(Git QUIET)
set(git "${GIT_EXECUTABLE}" -C "${SOURCE}" --no-optional-locks)
# Without this check, a source archive inside another repository would get that repository's commit.
set(untracked TRUE)
if(GIT_FOUND)
  execute_process(COMMAND ${git} ls-files --error-unmatch CMakeLists.txt RESULT_VARIABLE untracked
                  OUTPUT_QUIET ERROR_QUIET)
endif()
if(NOT untracked)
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
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#include <streamgauge/detail/build.h>
const streamgauge::bench::Build streamgauge::bench::build{
    "@VERSION@", "@commit@", "@dirty@", "@COMPILER@", "@BUILD_TYPE@", "@BENCHMARK_VERSION@",
    R"path(@PLUGINS@)path"};
]])
