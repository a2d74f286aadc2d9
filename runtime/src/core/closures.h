// Passes host functions through a C API. A closure's destructor may release streams and events,
// which such an API forbids inside its callback. So the closure is destroyed later, in a call from
// the user.
#pragma once

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/task.h>

#include <memory>

namespace streamgauge::closures {

// Returns a pointer to pass exactly once to `run`, or to `discard` if the API call fails.
void* pack(std::shared_ptr<TaskRunner> runner, Task&& function);
void run(void* packed) noexcept;
void discard(void* packed) noexcept;

// Destroys the closures that have run, either for one stream or for all.
void destroy_finished(const TaskRunner* only = nullptr);

}  // namespace streamgauge::closures
