#pragma once

#include <streamgauge/device.h>
#include <streamgauge/stream.h>

#include <cstdint>
#include <mutex>
#include <vector>

namespace streamgauge::host {
class Timeline;
}

namespace streamgauge::auditing {

// Records which streams wait for which, on back ends that report their waits. The audit cannot gate
// an operation's private streams, so on other back ends a missing join only shows up as a race.
// With a trace it is found every time.
class ForkTrace {
 public:
  static bool covers(Device device);

  ForkTrace();
  ~ForkTrace();

  // Whether some stream has work behind a wait, and `gated` does not wait for that work. Call it
  // after `settle`, when all pending work is blocked by the gate on `gated`.
  bool leaves_work_unjoined(const Stream& gated) const;

 private:
  // A count on the timeline with that id.
  struct Point {
    std::uint64_t timeline;
    std::uint64_t count;
  };
  struct Wait {
    Point task;
    Point target;
  };

  static void note(const host::Timeline& waiter, const host::Timeline& other, std::uint64_t count);

  std::unique_lock<std::mutex> exclusive_;
  std::vector<Wait> waits_;  // oldest first
};

}  // namespace streamgauge::auditing
