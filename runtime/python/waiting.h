// Blocking calls that release the GIL and that Ctrl-C can interrupt, unlike those of the back ends.
// Call them with the GIL held. They throw PythonError if a signal handler raises.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/event.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <functional>

namespace streamgauge::python {

// Polls `done` without the GIL. With Waiting::spin it first polls without sleeping. After that it
// sleeps between polls, for a small fraction of the time that it has already waited.
void wait_until(const std::function<bool()>& done, Waiting waiting = Waiting::spin);

// Event::query for use in such a poll. It does not need the GIL. Throws Error (misuse) if the event
// can never complete, because its stream did not survive a fork.
bool poll_event(const Event& event);

// Like Stream::synchronize. On an idle stream it costs one query.
void wait_for(const Stream& stream);

// Like streamgauge::synchronize.
void wait_for(Device device);

}  // namespace streamgauge::python
