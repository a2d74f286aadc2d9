// How the audit waits for a device, and how it notices that a call is waiting.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>

#include <ctime>
#include <functional>
#include <future>
#include <string>

namespace streamgauge::auditing {

// Whether the condition becomes true in time.
bool poll(Duration limit, const std::function<bool()>& condition);
// Like `poll`, for a condition on a device's work. A device that can settle needs no timeout.
bool becomes_true(Device device, Duration limit, const std::function<bool()>& condition);

// Lets another thread watch the one that creates it.
class ThreadMonitor {
 public:
  ThreadMonitor();

  // Whether the thread sleeps or spins for longer than `patience` before `returned` is ready.
  bool stalls(const std::future<void>& returned, Duration patience) const;

 private:
  bool is_asleep() const;
  Duration cpu_time() const;

  std::string stat_path_;
  clockid_t cpu_clock_{};
};

}  // namespace streamgauge::auditing
