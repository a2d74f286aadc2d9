#pragma once

#include <streamgauge/probe.h>
#include <streamgauge/stream.h>

#include <chrono>

namespace streamgauge {

// Holds a stream until the host opens the gate. Work queued behind a closed gate is guaranteed to
// be pending. Once the gate opens, that work runs without gaps between the host's launches. No
// method waits for the device, and all are thread-safe. The first Gate or Log on a device blocks
// while it warms up the probe work.
//
// CUDA does not guarantee that any call returns while a kernel spins. To avoid a deadlock, a gate
// times out at its deadline, which is counted from when the stream reaches the gate. While a gate
// is closed, do not create or destroy buffers, do not launch a kernel for the first time (probe
// work is already warmed up), and do not queue more than `depth` operations. Declare a gate after
// the objects whose destructors may wait for its stream, so that it opens first.
class Gate {
 public:
  static constexpr std::chrono::seconds default_deadline{5};

  // Throws Error (unsupported) if the device has no gates, or Error (gate_timeout) if the launch of
  // the gate blocks the host until the deadline.
  explicit Gate(const Stream& stream, std::chrono::nanoseconds deadline = default_deadline);
  // Opens the gate, and does not wait for the stream.
  ~Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  // Throws Error (gate_timeout) if the gate has timed out. Anything that you observed or measured
  // behind it is then invalid.
  void open();
  // Whether the stream has reached the gate. Query the stream while you poll this, because CUDA may
  // not start the work otherwise.
  bool entered() const noexcept;
  bool timed_out() const noexcept;

  // How many operations can be queued behind a gate without filling the device's launch queue.
  static int depth(Device device) { return device.backend().gate_depth(); }

 private:
  Device device_;
  probe::GateState* state_;
};

}  // namespace streamgauge
