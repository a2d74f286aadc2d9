#include <streamgauge/host/counter.h>

#include <algorithm>
#include <chrono>

#include "../core/yield.h"
#include "relax.h"

namespace streamgauge::host {
namespace {

// This is longer than a wake-up takes, even in a virtual machine. Otherwise, when two workers pass
// work back and forth, each would be asleep again by the time the other has woken up.
constexpr std::chrono::microseconds spin_limit{100};
// Spinning threads yield regularly, so that they do not starve busy streams when cores are scarce.
constexpr int polls_per_yield = 64;

}  // namespace

bool Counter::spin(std::uint64_t target) const noexcept {
  // Do not spin on the core that the other thread needs. Sleeping also lets the kernel wake this
  // thread on an idle core, whereas yielding would keep both threads on this one.
  if (advanced_on_this_core()) return false;

  const auto poll = [&] {
    for (int i = 0; i < polls_per_yield; ++i) {
      relax();
      if (value() >= target) return true;
    }
    return false;
  };
  if (poll()) return true;  // reading the clock first would delay a quick handover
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
    wake_at_.store(no_sleeper);  // threads with later targets store them again
  }
  woken_.notify_all();
}

}  // namespace streamgauge::host
