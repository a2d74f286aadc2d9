#pragma once

#include <streamgauge/probe.h>
#include <streamgauge/stream.h>

#include <atomic>
#include <cstdint>
#include <vector>

namespace streamgauge {

// A list that streams append to and the host reads at any time: it shows what has run, and in which
// order. Thread-safe, and may be dropped while marks are pending. Two GPUs must not run marks of
// one log at the same moment, since their atomics do not exclude each other.
class Log {
 public:
  explicit Log(Device device);
  ~Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  // Launches work that appends `value`. Throws Error (misuse) beyond LogState::capacity marks.
  void mark(const Stream& stream, std::uint16_t value);
  // The values of the marks that have run, oldest first.
  std::vector<int> entries() const;

 private:
  Device device_;
  probe::LogState* state_;
  std::atomic<std::uint32_t> launched_{0};
};

}  // namespace streamgauge
