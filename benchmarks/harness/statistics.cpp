#include "harness/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <stdexcept>

namespace streamgauge::bench {
namespace {

void sort_readings(std::vector<Duration>& values) {
  if (values.empty()) throw std::invalid_argument{"there are no readings"};
  std::ranges::sort(values);
}

// Two readings of the same number of ticks differ by at most 2 ns. The extra 0.25 ns allows for the
// error in the candidate tick.
constexpr double rounding_ns = 2.25;
constexpr double finest_rounded_tick_ns = 6;

// Returns the least-squares slope of the distances against their numbers of ticks.
double refine(double tick, const std::vector<double>& distances) {
  double mean_count = 0;
  for (const double distance : distances) mean_count += std::round(distance / tick);
  mean_count /= static_cast<double>(distances.size());
  double covariance = 0;
  double variance = 0;
  for (const double distance : distances) {
    const double count = std::round(distance / tick) - mean_count;
    covariance += count * distance;
    variance += count * count;
  }
  return covariance / variance;
}

// Returns the longest tick of which all these sorted distances are multiples, apart from rounding.
std::optional<double> rounded_tick(std::vector<double> distances) {
  const auto first_step = std::ranges::upper_bound(distances, rounding_ns);
  if (first_step == distances.end()) return std::nullopt;
  const double longest = *first_step + rounding_ns;
  // Ignore readings that were inflated by preemption.
  std::erase_if(distances, [&](double each) { return each > 256 * longest; });
  // Each step moves every multiple of the tick by at most 0.25 ns.
  const double shrink = 1 - (0.25 / distances.back());
  double tick = longest;
  const auto is_multiple = [&](double each) {
    return std::abs(std::remainder(each, tick)) <= rounding_ns;
  };
  while (tick >= finest_rounded_tick_ns) {
    if (std::ranges::all_of(distances, is_multiple)) return refine(tick, distances);
    tick *= shrink;
  }
  return std::nullopt;
}

}  // namespace

Duration median(std::vector<Duration> values) {
  sort_readings(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Duration interquartile_mean(std::vector<Duration> values) {
  sort_readings(values);
  // Round so that three values yield the middle one.
  const auto quarter = (std::ssize(values) + 1) / 4;
  return std::accumulate(values.begin() + quarter, values.end() - quarter, Duration{}) /
         (std::ssize(values) - (2 * quarter));
}

Duration percentile(std::vector<Duration> values, int percent) {
  sort_readings(values);
  return values.at((((values.size() * percent) + 99) / 100) - 1);
}

Duration clock_tick(std::vector<Duration> readings) {
  sort_readings(readings);
  std::vector<double> distances;
  std::int64_t divisor = 0;
  for (const Duration reading : readings) {
    // Round, because CUDA reports elapsed time as a float.
    distances.push_back(std::round((reading - readings.front()).count()));
    divisor = std::gcd(divisor, static_cast<std::int64_t>(distances.back()));
  }
  if (divisor == 0) return {};
  const auto exact = static_cast<double>(divisor);
  return Duration{divisor > 1 ? exact : rounded_tick(distances).value_or(exact)};
}

}  // namespace streamgauge::bench
