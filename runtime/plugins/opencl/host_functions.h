// Runs host functions for a device that cannot run host code. An OpenCL event callback does not
// hold up its queue, and must return quickly. So the callback passes the function to a background
// thread, which runs it and then sets a user event that the queue waits for. As on CUDA, host
// functions run one at a time.
#pragma once

#include <streamgauge/plugin.h>

#include "api.h"
#include "user_event.h"

namespace opencl {

// When `trigger` completes, calls `function` (which may be null) and then sets `done`. If `trigger`
// fails, `done` fails too, and the function is not called. The two events may belong to different
// contexts.
void call_after(cl_event trigger, sg_host_function function, void* data, UserEvent done);

}  // namespace opencl
