#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "../core/yield.h"

namespace streamgauge::caching {

// A lock for critical sections of a few nanoseconds. It unlocks with a plain store, whereas a
// std::mutex needs a second atomic exchange.
class SpinLock {
 public:
  void lock() noexcept {
    // Acquire: pairs with the release in unlock.
    while (held_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  // Eventually sleeps, in case the holder has a lower priority and shares this core.
  [[gnu::cold]] void wait() const noexcept {
    for (int polls = 0; held_; ++polls) {
      if (polls > 200 || (polls > 100 && !try_yield())) {
        std::this_thread::sleep_for(std::chrono::microseconds{50});
      }
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace streamgauge::caching
