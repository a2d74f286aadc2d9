# Builds streamgauge-check from the allocator's source with one fault, which STREAMGAUGE_FAULT
# selects. scripts/tests/binaries/test_allocator_rules.py lists the rules that must catch each fault.
# It also fails if a line that is replaced here has changed.
set(sound "${PROJECT_SOURCE_DIR}/runtime/src/allocator")
set(files "${sound}/cache.cpp" "${sound}/pending_frees.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

set(source [[
#include <cstdlib>
#include <cstring>
static bool has(const char* fault) {
  const char* const chosen = std::getenv("STREAMGAUGE_FAULT");
  return chosen != nullptr && std::strcmp(chosen, fault) == 0;
}
]])
foreach(file IN LISTS files)
  file(READ "${file}" text)
  string(APPEND source "${text}")
endforeach()

function(plant fault right wrong)
  string(REPLACE "${right}" "(has(\"${fault}\") ? ${wrong} : ${right})" source "${source}")
  set(source "${source}" PARENT_SCOPE)
endfunction()

plant(ignores-record-stream "std::ranges::find(users, stream) == users.end()" false)
plant(looks-when-noted "std::ranges::find(users, stream) == users.end()" "!stream.query()")
plant(first-event-suffices "users.size()" 1)
plant(one-pool "stream.id()" 0)
plant(one-queue "queue.stream == stream_id" true)
plant(waits-for-own-stream "id == block.pool->stream" false)
plant(never-reclaims "--block.waits > 0" true)
plant(releases-at-once "!unused.empty()" false)
plant(no-retry "segment_bytes < size" "(segment_bytes < size ? throw std::bad_alloc{} : false)")
file(GENERATE OUTPUT broken.cpp CONTENT "${source}")

# Its objects are linked before the runtime's archive, so they replace the correct ones.
add_executable(broken-allocator-check "${CMAKE_CURRENT_BINARY_DIR}/broken.cpp")
target_include_directories(broken-allocator-check PRIVATE "${sound}")
target_link_libraries(broken-allocator-check PRIVATE streamgauge_check_main streamgauge_rules)

# scripts/tests/runtime/test_memory_snapshot.py runs this C++ example from the manual.
set(manual "${PROJECT_SOURCE_DIR}/docs/reference/memory.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manual}")
file(READ "${manual}" text)
string(REGEX MATCH "```cpp\n([^`]*)```" text "${text}")
file(GENERATE OUTPUT example.cpp CONTENT "${CMAKE_MATCH_1}")
add_executable(memory-example "${CMAKE_CURRENT_BINARY_DIR}/example.cpp")
target_link_libraries(memory-example PRIVATE streamgauge::runtime)
