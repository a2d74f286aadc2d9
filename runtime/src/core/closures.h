// Host functions on their way through a C API. A closure's destructor may release streams and
// events, which such an API forbids inside its callback; so it is destroyed later, by a caller.
#pragma once

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/task.h>

#include <memory>

namespace streamgauge::closures {

// Returns the argument for one call of `run`, or of `discard` if the API refuses it.
void* pack(std::shared_ptr<TaskRunner> runner, Task&& function);
void run(void* packed) noexcept;
void discard(void* packed) noexcept;

// Destroys the closures that have run: those of one stream, or else all.
void destroy_finished(const TaskRunner* only = nullptr);

}  // namespace streamgauge::closures
