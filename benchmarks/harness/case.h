// Everything that a file of built-in cases needs: <streamgauge/bench.h>, and helpers on top of it.
#pragma once

#include <streamgauge/bench.h>

#include <chrono>
#include <functional>
#include <thread>

#include "harness/catalogue.h"
#include "harness/statistics.h"
#include "harness/stopwatch.h"

namespace streamgauge::bench {

// Repeats `attempt` until it returns true, and fails the case after five seconds. Use it for a
// premise that takes time to become true, or that a preemption can break.
void retry_until(const char* premise, const std::function<bool()>& attempt);

// Synchronizes the device if the case throws. Declare it after the objects that queued work uses,
// so that they are not destroyed while that work is pending.
class DrainAtExit {
 public:
  explicit DrainAtExit(Device device) : device_{device} {}
  ~DrainAtExit();
  DrainAtExit(const DrainAtExit&) = delete;
  DrainAtExit& operator=(const DrainAtExit&) = delete;

 private:
  Device device_;
};

// Blocks until the stream has reached the gate.
void wait_until_entered(const Gate& gate, const Stream& stream);

inline probe::Spin spin_for(std::chrono::nanoseconds length) { return {length.count()}; }

// Calls `during` while the stream is blocked by a gate that expires after `timeout`, and then
// synchronizes the stream. If a call blocks behind the gate, the timeout releases it.
void behind_expiring_gate(const Stream& stream, std::chrono::milliseconds timeout,
                          const std::function<void(const Gate&)>& during);

// Calls `during` while the stream is blocked by a gate. Then opens the gate, synchronizes the
// stream and returns the result of `during`.
template <class During>
auto behind_gate(const Stream& stream, During during) {
  Gate gate{stream};
  wait_until_entered(gate, stream);
  auto result = during();
  gate.open();
  stream.synchronize();
  return result;
}

}  // namespace streamgauge::bench
