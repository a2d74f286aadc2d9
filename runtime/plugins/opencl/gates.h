// A gate is a barrier that waits for a user event. No kernel spins, so a gate does not occupy the
// device and needs no shared memory. A background thread sleeps until the next deadline.
#pragma once

#include <streamgauge/plugin.h>

#include <chrono>

#include "api.h"
#include "stream.h"

namespace opencl {

void close_gate(cl_context context, Stream& stream, sg_gate* gate, std::chrono::nanoseconds limit);
void open_gate(sg_gate* gate) noexcept;

}  // namespace opencl
