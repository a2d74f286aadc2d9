#pragma once

#include <streamgauge/gate.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <functional>

namespace streamgauge::auditing {

// Why a call did not return while a gate was shut. A wait that holds a lock of the driver cannot be
// told from a full queue, and counts as one.
enum class Stall { none, waiting, queue_full };

// A gate for calls that may wait for it. They stay on the caller's thread, where a library keeps
// its handles and its current stream, and a second thread opens the gate if one stalls.
class Hold {
 public:
  // A call has stalled once it has slept or spun for `patience`. `deadline` is the gate's own.
  Hold(const Stream& stream, Duration patience, Duration deadline);

  // Whether the gate is still shut after the call.
  bool call(const std::function<void()>& function);
  Stall stall() const noexcept { return stall_; }
  // Throws Error (gate_timeout) if the gate gave way first.
  void open() { gate_.open(); }

 private:
  Device device_;
  Duration patience_;
  Stall stall_ = Stall::none;
  Gate gate_;
};

}  // namespace streamgauge::auditing
