#pragma once

#include <streamgauge/gate.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <functional>

namespace streamgauge::auditing {

// Why a call did not return while a gate was closed. A wait that holds a driver lock looks the same
// as a full queue, and is reported as one.
enum class Stall { none, waiting, queue_full };

// A gate for calls that may block behind it. The calls run on the caller's thread, because a
// library keeps its handles and its current stream per thread. A second thread opens the gate if a
// call stalls.
class WatchedGate {
 public:
  // A call counts as stalled once it has slept or spun for `patience`. `deadline` is for the gate.
  WatchedGate(const Stream& stream, Duration patience, Duration deadline);

  // Calls the function, and returns whether the gate is still closed afterwards.
  bool call(const std::function<void()>& function);
  Stall stall() const noexcept { return stall_; }
  // Throws Error (gate_timeout) if the gate has timed out.
  void open() { gate_.open(); }

 private:
  Device device_;
  Duration patience_;
  Stall stall_ = Stall::none;
  Gate gate_;
};

}  // namespace streamgauge::auditing
