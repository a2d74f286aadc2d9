#include "harness/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <stdexcept>

namespace streamgauge::bench {
namespace {

void put_in_order(std::vector<Duration>& values) {
  if (values.empty()) throw std::invalid_argument{"there are no readings"};
  std::ranges::sort(values);
}

constexpr double rounding_ns = 2;  // the most by which two readings of equally many ticks differ
constexpr double finest_rounded_tick_ns = 5;

// The distances between neighbouring groups of sorted readings, where a group differs only by
// rounding. None if a group is wider than rounding can explain.
std::vector<double> steps_between_groups(const std::vector<double>& readings) {
  std::vector<double> centres;
  for (auto first = readings.begin(); first != readings.end();) {
    auto last = std::adjacent_find(first, readings.end(),
                                   [](double a, double b) { return b - a > rounding_ns; });
    if (last == readings.end()) --last;
    if (*last - *first > rounding_ns) return {};
    centres.push_back((*first + *last) / 2);
    first = last + 1;
  }
  std::adjacent_difference(centres.begin(), centres.end(), centres.begin());
  return {centres.begin() + 1, centres.end()};
}

// The mean of the shortest step and those that differ from it only by rounding.
double typical_shortest(std::vector<double> steps) {
  const double limit = std::ranges::min(steps) + (2 * rounding_ns);
  std::erase_if(steps, [&](double step) { return step > limit; });
  return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(steps.size());
}

// Whether the steps are whole numbers of ticks. Long ones would magnify an error in the tick.
bool explains(double tick, const std::vector<double>& steps, double shortest) {
  return std::ranges::all_of(steps, [&](double step) {
    return step > 3.5 * shortest || std::abs(std::remainder(step, tick)) <= rounding_ns;
  });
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
  std::vector<double> whole;  // CUDA's float is not exact
  std::int64_t divisor = 0;
  for (const Duration reading : readings) {
    whole.push_back(std::round(reading.count()));
    divisor = std::gcd(divisor, static_cast<std::int64_t>(whole.back() - whole.front()));
  }
  const auto steps = steps_between_groups(whole);
  if (divisor != 1 || steps.empty()) return Duration{static_cast<double>(divisor)};
  const double shortest = typical_shortest(steps);
  for (int parts = 1; shortest / parts >= finest_rounded_tick_ns; ++parts) {
    if (explains(shortest / parts, steps, shortest)) return Duration{shortest / parts};
  }
  return Duration{1};
}

}  // namespace streamgauge::bench
