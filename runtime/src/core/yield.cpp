#include "yield.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace streamgauge {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto slow_yield = 500us;
constexpr Clock::duration min_backoff = 1ms;
constexpr Clock::duration max_backoff = 256ms;

std::atomic<Clock::time_point> backoff_end{};
std::atomic<Clock::duration> backoff{min_backoff};

}  // namespace

bool cores_are_busy() noexcept { return Clock::now() < backoff_end.load(); }

bool try_yield() noexcept {
  const auto start = Clock::now();
  const auto previous_end = backoff_end.load();
  if (start < previous_end) return false;
  std::this_thread::yield();
  if (const auto end = Clock::now();
      end - start > slow_yield && backoff_end.load() == previous_end) {
    // One slow yield causes a short backoff. The backoff grows if the next slow yield follows soon.
    const bool again = start - previous_end < std::max<Clock::duration>(backoff, 4ms);
    backoff = again ? std::min(4 * backoff.load(), max_backoff) : min_backoff;
    backoff_end = end + backoff.load();
  }
  return true;
}

}  // namespace streamgauge
