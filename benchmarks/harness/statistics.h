// What is made of a case's readings. Each function throws if there are none.
#pragma once

#include <streamgauge/options.h>

#include <vector>

namespace streamgauge::bench {

// With fewer readings there is more than a 5% chance that none of them reaches the true p99.
constexpr int readings_for_p99 = 300;

Duration median(std::vector<Duration> values);

// The mean of the middle half. Like the median it ignores the tail, but it can lie between two
// ticks of the clock, which a single call may be shorter than.
Duration middle_mean(std::vector<Duration> values);

// The smallest value that `percent` in a hundred do not exceed: always one that was seen.
Duration percentile(std::vector<Duration> values, int percent);

// The tick of the clock that gave these readings, or zero if they are all the same. A reading may
// be a nanosecond off a whole number of ticks, because both of its timestamps were rounded. That
// hides a tick of under 6 ns unless it is a whole number, and the answer is then 1 ns.
Duration clock_tick(std::vector<Duration> readings);

}  // namespace streamgauge::bench
