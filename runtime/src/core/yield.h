#pragma once

namespace streamgauge {

// Whether a recent yield lost the core to another thread for a long time.
bool cores_are_busy() noexcept;

// Yields, unless the cores are busy. On a busy core a yield gives away a whole time slice, about 3
// ms, whereas a sleeping thread would be woken at once. Returns whether it yielded.
bool try_yield() noexcept;

}  // namespace streamgauge
