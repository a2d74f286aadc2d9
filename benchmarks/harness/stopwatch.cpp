#include "harness/stopwatch.h"

#include <algorithm>
#include <stdexcept>

namespace streamgauge::bench {

Duration median(std::vector<Duration> values) {
  if (values.empty()) throw std::invalid_argument{"no values to take the median of"};
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Duration clock_cost() {
  static const Duration cost = [] {
    // Means of short runs, since a clock's tick may be as long as a reading takes.
    constexpr int readings = 16;
    std::vector<Duration> runs(101);
    for (auto& run : runs) {
      const auto start = Clock::now();
      auto end = start;
      for (int i = 0; i < readings; ++i) end = Clock::now();
      run = Duration{end - start} / readings;
    }
    return median(runs);
  }();
  return cost;
}

}  // namespace streamgauge::bench
