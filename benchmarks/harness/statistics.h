// Statistics of a case's readings. Each function throws if there are no readings.
#pragma once

#include <streamgauge/options.h>

#include <vector>

namespace streamgauge::bench {

// With fewer readings, the chance that none of them reaches the true p99 is more than 5%.
constexpr int readings_for_p99 = 300;

Duration median(std::vector<Duration> values);

// Returns the mean of the middle half of the values. Like the median, it ignores the tails. Unlike
// the median, it can resolve a call that is shorter than one tick of the clock.
Duration interquartile_mean(std::vector<Duration> values);

// Returns the nearest-rank percentile, which is always one of the values.
Duration percentile(std::vector<Duration> values, int percent);

// Estimates the tick of the clock that produced these readings, or returns zero if they are all
// equal. A reading can differ from a whole number of ticks by 1 ns, because both of its timestamps
// were rounded. That rounding hides a fractional tick below 6 ns, and the result is then 1 ns.
Duration clock_tick(std::vector<Duration> readings);

}  // namespace streamgauge::bench
