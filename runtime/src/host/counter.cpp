#include <streamgauge/host/counter.h>

#include <algorithm>
#include <chrono>

#include "../core/yield.h"
#include "relax.h"

namespace streamgauge::host {
namespace {

// Longer than a wake-up takes, also in a virtual machine. Two workers that hand work back and forth
// would otherwise each be asleep again by the time the other is awake.
constexpr std::chrono::microseconds spin_limit{100};
// Between yields, which keep spinners from starving busy streams when cores are short.
constexpr int polls_per_yield = 64;

}  // namespace

bool Counter::spin(std::uint64_t target) const noexcept {
  // Spinning is no use on the core that the other thread needs. Sleeping also lets the kernel wake
  // us on an idle one, where yielding would keep both threads on this one.
  if (advanced_on_this_core()) return false;

  const auto poll = [&] {
    for (int i = 0; i < polls_per_yield; ++i) {
      relax();
      if (value() >= target) return true;
    }
    return false;
  };
  if (poll()) return true;  // before reading the clock, which would delay a quick hand-over
  const auto limit = std::chrono::steady_clock::now() + spin_limit;
  while (std::chrono::steady_clock::now() < limit) {
    try_yield();
    if (poll()) return true;
  }
  return false;
}

void Counter::sleep_until(std::uint64_t target) {
  std::unique_lock lock{mutex_};
  while (value_.load() < target) {
    wake_at_.store(std::min(wake_at_.load(), target));
    if (value_.load() < target) woken_.wait(lock);
  }
}

void Counter::wake() {
  {
    const std::scoped_lock lock{mutex_};
    wake_at_.store(nobody);  // sleepers with later targets put theirs back
  }
  woken_.notify_all();
}

}  // namespace streamgauge::host
