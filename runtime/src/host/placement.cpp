#include "placement.h"

#include <sched.h>

#include <atomic>
#include <chrono>

#include "../core/yield.h"

namespace streamgauge::host {
namespace {

using Clock = std::chrono::steady_clock;

// Moving to a busy core is slow. After each move, further moves pause for this multiple of its
// duration, which limits their cost on a machine where they cannot help.
constexpr int backoff_factor = 20;

bool move() noexcept {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return false;
  cpu_set_t others = allowed;
  CPU_CLR(sched_getcpu(), &others);
  if (CPU_COUNT(&others) == 0 || sched_setaffinity(0, sizeof others, &others) != 0) return false;
  sched_setaffinity(0, sizeof allowed, &allowed);
  return true;
}

}  // namespace

bool leave_this_core() noexcept {
  static std::atomic<Clock::time_point> next_move{};
  const auto start = Clock::now();
  auto due = next_move.load();
  if (cores_are_busy()) return false;
  if (start < due || !next_move.compare_exchange_strong(due, Clock::time_point::max()))
    return false;
  const bool moved = move();
  const auto end = Clock::now();
  next_move = end + backoff_factor * (end - start);
  return moved;
}

}  // namespace streamgauge::host
