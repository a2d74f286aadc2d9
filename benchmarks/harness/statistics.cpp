#include "harness/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <stdexcept>

namespace streamgauge::bench {
namespace {

void put_in_order(std::vector<Duration>& values) {
  if (values.empty()) throw std::invalid_argument{"there are no readings"};
  std::ranges::sort(values);
}

// Two readings of equally many ticks differ by 2 ns at most. The rest is for an inexact tick.
constexpr double rounding_ns = 2.25;
constexpr double finest_rounded_tick_ns = 6;

// The least-squares slope of the distances over their numbers of ticks.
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

// The longest tick of which all these sorted distances are multiples, but for rounding.
std::optional<double> rounded_tick(std::vector<double> distances) {
  const auto first_step = std::ranges::upper_bound(distances, rounding_ns);
  if (first_step == distances.end()) return std::nullopt;
  const double longest = *first_step + rounding_ns;
  std::erase_if(distances, [&](double each) { return each > 256 * longest; });  // preemptions
  const double shrink = 1 - (0.25 / distances.back());  // moves no multiple by more than 0.25 ns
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
  put_in_order(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Duration middle_mean(std::vector<Duration> values) {
  put_in_order(values);
  const auto quarter = (std::ssize(values) + 1) / 4;  // so that of three, the middle one is left
  return std::accumulate(values.begin() + quarter, values.end() - quarter, Duration{}) /
         (std::ssize(values) - (2 * quarter));
}

Duration percentile(std::vector<Duration> values, int percent) {
  put_in_order(values);
  return values.at((((values.size() * percent) + 99) / 100) - 1);
}

Duration clock_tick(std::vector<Duration> readings) {
  put_in_order(readings);
  std::vector<double> distances;
  std::int64_t divisor = 0;
  for (const Duration reading : readings) {
    distances.push_back(std::round((reading - readings.front()).count()));  // CUDA's is a float
    divisor = std::gcd(divisor, static_cast<std::int64_t>(distances.back()));
  }
  if (divisor == 0) return {};
  const auto exact = static_cast<double>(divisor);
  return Duration{divisor > 1 ? exact : rounded_tick(distances).value_or(exact)};
}

}  // namespace streamgauge::bench
