#pragma once

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>

namespace streamgauge::host {

// An increasing counter that threads can wait on. Only one thread at a time may advance it.
// Advancing makes a system call only when it reaches the target of a sleeping thread.
class alignas(64) Counter {
 public:
  // Acquire: pairs with the store in advance_to.
  std::uint64_t value() const noexcept { return value_.load(std::memory_order_acquire); }

  void advance_to(std::uint64_t value) {
    // Sequentially consistent, like the matching store and load in sleep_until: either this thread
    // sees the sleeper, or the sleeper sees the value.
    value_.store(value);
    if (value >= wake_at_.load()) wake();
    note_core();
  }

  // Stores the core that the advancing thread runs on. Relaxed: it is only a hint. It is written
  // only when it changes, so that its cache line stays shared.
  void note_core() noexcept {
    if (!advanced_on_this_core()) core_.store(sched_getcpu(), std::memory_order_relaxed);
  }
  bool advanced_on_this_core() const noexcept {
    return core_.load(std::memory_order_relaxed) == sched_getcpu();
  }

  // Polls for about as long as a sleep and a wake-up would take. Returns whether the counter
  // reached the target.
  bool spin_until(std::uint64_t target) const noexcept { return value() >= target || spin(target); }
  void sleep_until(std::uint64_t target);
  // Call this in a forked child. The sleeping threads do not exist there, and one of them may have
  // held the mutex at the time of the fork.
  void forget_sleepers() noexcept { wake_at_ = no_sleeper; }

 private:
  static constexpr auto no_sleeper = std::numeric_limits<std::uint64_t>::max();

  bool spin(std::uint64_t target) const noexcept;
  void wake();

  std::atomic<std::uint64_t> value_{0};
  // The lowest target of any sleeping thread. Its cache line is not written while no thread sleeps.
  alignas(64) std::atomic<std::uint64_t> wake_at_{no_sleeper};
  std::atomic<int> core_{-1};
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace streamgauge::host
