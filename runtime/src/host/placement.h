#pragma once

namespace streamgauge::host {

// Moves the calling worker to another allowed core, and then restores its affinity. Returns false
// if there is no other core, if the cores are busy, or if a worker has moved too recently.
//
// Two threads that pass work back and forth on one core need two context switches per round trip,
// which costs about 50 times as much as on two cores. Each thread then sleeps half of the time, so
// the kernel may see no reason to separate them.
bool leave_this_core() noexcept;

}  // namespace streamgauge::host
