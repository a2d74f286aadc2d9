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
constexpr Clock::duration shortest_rest = 1ms;
constexpr Clock::duration longest_rest = 256ms;

std::atomic<Clock::time_point> rest_ends{};
std::atomic<Clock::duration> rest{shortest_rest};

}  // namespace

bool cores_are_busy() noexcept { return Clock::now() < rest_ends.load(); }

bool try_yield() noexcept {
  const auto start = Clock::now();
  const auto rested_until = rest_ends.load();
  if (start < rested_until) return false;
  std::this_thread::yield();
  if (const auto end = Clock::now(); end - start > slow_yield && rest_ends.load() == rested_until) {
    // One hiccup costs a short rest. Rests grow while each is soon followed by another slow yield.
    const bool again = start - rested_until < std::max<Clock::duration>(rest, 4ms);
    rest = again ? std::min(4 * rest.load(), longest_rest) : shortest_rest;
    rest_ends = end + rest.load();
  }
  return true;
}

}  // namespace streamgauge
