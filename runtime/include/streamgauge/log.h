#pragma once

#include <streamgauge/probe.h>
#include <streamgauge/stream.h>

#include <atomic>
#include <cstdint>
#include <vector>

namespace streamgauge {

// A list that streams append to and that the host can read at any time. It shows what has run, and
// in which order. Thread-safe. You may destroy it while marks are pending. Only the first Log or
// Gate on a device blocks, while it warms up the probe work. Two GPUs must not append to one log at
// the same time, because their atomic operations are not atomic with respect to each other.
class Log {
 public:
  explicit Log(Device device);
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  // Launches work that appends `value`. Throws Error (misuse) after LogState::capacity marks.
  void mark(const Stream& stream, std::uint16_t value);
  // Returns the values of the marks that have run, oldest first.
  std::vector<int> entries() const;

 private:
  Device device_;
  probe::LogState* state_;
  std::atomic<std::uint32_t> launched_{0};
};

}  // namespace streamgauge
