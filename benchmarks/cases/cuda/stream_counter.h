#pragma once

#include <streamgauge/cuda/driver.h>
#include <streamgauge/streamgauge.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "cases/cuda/native.h"

namespace streamgauge::bench {

// A counter in pinned memory that replaces an event. A record makes the stream write the next
// number, a query is a plain load, and a wait blocks a stream until that number has been written.
// Records must execute in the order in which they were queued. Not thread-safe.
//
// CUDA's scheduler does not know about these waits, and they have no timeout. Two rules prevent a
// deadlock. First, a stream only waits for a write that is already queued, so a shared hardware
// queue cannot place the write behind the wait. Second, if the counter does not change for
// `timeout` while writes are pending, a watchdog thread writes it and releases every wait.
class StreamCounter {
 public:
  explicit StreamCounter(Device device, std::chrono::nanoseconds timeout = Gate::default_deadline);
  // Synchronizes the device, which may still be using the counter.
  ~StreamCounter();
  StreamCounter(const StreamCounter&) = delete;
  StreamCounter& operator=(const StreamCounter&) = delete;

  void record(const Stream& stream) {
    const std::uint32_t next = recorded() + 1;
    write_(native(stream), address(), next, unsigned{CU_STREAM_WRITE_VALUE_DEFAULT});
    recorded_.store(next, std::memory_order_relaxed);
  }
  // The acquire load pairs with the fence that CUDA issues before the write.
  bool query() const noexcept { return word_.load(std::memory_order_acquire) == recorded(); }
  void make_wait(const Stream& stream) const {
    wait_(native(stream), address(), recorded(), unsigned{CU_STREAM_WAIT_VALUE_GEQ});
  }

  // Whether the watchdog had to write the counter. If it did, all later observations are invalid.
  bool forced() const noexcept { return forced_; }

 private:
  // A relaxed load is enough, because the watchdog needs only the number itself.
  std::uint32_t recorded() const noexcept { return recorded_.load(std::memory_order_relaxed); }
  CUdeviceptr address() const noexcept { return reinterpret_cast<CUdeviceptr>(memory_.data()); }
  void watch(const std::stop_token& stop, std::chrono::nanoseconds timeout);

  cuda::DriverFunction<PFN_cuStreamWriteValue32_v11070> write_{"cuStreamWriteValue32"};
  cuda::DriverFunction<PFN_cuStreamWaitValue32_v11070> wait_{"cuStreamWaitValue32"};
  Device device_;
  Buffer memory_;
  std::atomic_ref<std::uint32_t> word_;
  std::atomic<std::uint32_t> recorded_{0};
  std::atomic<bool> forced_{false};
  // This is declared last, so that it stops before the members that it uses are destroyed.
  std::jthread watchdog_;
};

}  // namespace streamgauge::bench
