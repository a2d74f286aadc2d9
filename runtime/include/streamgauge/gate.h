#pragma once

#include <streamgauge/probe.h>
#include <streamgauge/stream.h>

#include <chrono>

namespace streamgauge {

// Holds a stream until the host opens it. Work queued behind a gate is certainly pending, and runs
// without the host's launch gaps once the gate opens.
//
// CUDA does not promise that any call returns while a kernel spins, so a gate gives way at its
// deadline, counted from when the stream reaches it. While one is shut, create and destroy no
// buffers, launch no kernel for the first time (probe work is warmed for you), and queue no more
// than `depth` operations. Declare it after everything that it must outlast.
class Gate {
 public:
  static constexpr std::chrono::seconds default_deadline{5};

  // Throws Error (unsupported) if the device has no gates, or (gate_timeout) if launches block.
  explicit Gate(const Stream& stream, std::chrono::nanoseconds deadline = default_deadline);
  // Opens the gate, and does not wait for the stream.
  ~Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // Throws Error (gate_timeout) if the gate gave way first: what was seen behind it is then void.
  void open();
  // Whether the stream has reached the gate. Query the stream while polling this: CUDA need not
  // start work otherwise.
  bool entered() const noexcept;
  bool timed_out() const noexcept;

  // How many operations can be queued behind a gate without filling the device's launch queue.
  static int depth(Device device) { return device.backend().gate_depth(); }

 private:
  Device device_;
  probe::GateState* state_;
};

}  // namespace streamgauge
