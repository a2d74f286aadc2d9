#include "harness/stopwatch.h"

#include "harness/statistics.h"

namespace streamgauge::bench {

Duration clock_cost() {
  static const Duration cost = [] {
    // Average over short runs, because one tick of the clock can be as long as one read.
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
