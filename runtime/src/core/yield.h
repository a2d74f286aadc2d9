#pragma once

namespace streamgauge {

// Whether a yield has lately lost its core to a thread that kept it.
bool cores_are_busy() noexcept;

// Yields, unless cores are busy. A yield then gives away a whole time slice, about 3 ms, where a
// sleeper would have been woken at once. Returns whether it yielded.
bool try_yield() noexcept;

}  // namespace streamgauge
