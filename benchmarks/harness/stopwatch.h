// Measures the host time of calls that may be much shorter than one read of the clock.
#pragma once

#include <streamgauge/options.h>

#include <atomic>
#include <chrono>
#include <vector>

namespace streamgauge::bench {

// The clock that cases measure with. It is the steady clock plus an offset, which tests advance to
// simulate slow operations without waiting. Deadlines must use the steady clock directly.
struct Clock : std::chrono::steady_clock {
  static inline std::atomic<rep> skipped{0};

  // A relaxed load is enough, because tests order their updates and reads through streams.
  static time_point now() noexcept {
    return steady_clock::now() + duration{skipped.load(std::memory_order_relaxed)};
  }
};

// Returns the time between two consecutive reads of the clock.
Duration clock_cost();

// Calls `operation(i)` back to back for i from 0 to count - 1, and returns the mean time of a call.
template <class Operation>
Duration time_batch(int count, Operation operation) {
  const Duration overhead = clock_cost();
  const auto start = Clock::now();
  for (int i = 0; i < count; ++i) operation(i);
  return (Clock::now() - start - overhead) / count;
}

// Reads the clock between two instruction fences. Without them, the CPU would overlap a call of a
// few nanoseconds with the clock's own arithmetic, and the call would appear to take no time.
inline Clock::time_point fenced_now() noexcept {
  const auto fence = [] {
#if defined(__x86_64__)
    asm volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    asm volatile("isb" ::: "memory");
#endif
  };
  fence();
  const auto now = Clock::now();
  fence();
  return now;
}

// Returns the mean time of `operation`, excluding the call of `prepare` before each one. Each call
// is timed separately, and an empty interval measured just before it is subtracted.
template <class Prepare, class Operation>
Duration time_individually(int count, Prepare prepare, Operation operation) {
  Duration total{};
  for (int i = 0; i < count; ++i) {
    prepare();
    fenced_now();  // This read absorbs the cache misses that `prepare` causes for the clock.
    const auto before = fenced_now();
    const auto start = fenced_now();
    operation();
    total += (fenced_now() - start) - (start - before);
  }
  return total / count;
}

// Returns the time of each `operation(i)`, for Case::sample_calls. A call that is shorter than the
// clock's jitter can get a negative time.
template <class Operation>
std::vector<Duration> time_calls(int count, Operation operation) {
  std::vector<Duration> each(count);
  for (int i = 0; i < count; ++i) each[i] = time_individually(1, [] {}, [&] { operation(i); });
  return each;
}

}  // namespace streamgauge::bench
