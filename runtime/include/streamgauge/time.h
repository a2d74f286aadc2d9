// Times your own work on a device, without the host's launch gaps.
#pragma once

#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace streamgauge {

struct TimeOptions {
  int warm_up = 3;   // calls before gating; at least 1, which loads the kernels
  int samples = 21;  // the number of timed batches
  // The number of calls between two timestamps. 0 chooses enough calls for about 1 ms, and at most
  // 32. The number is reduced to 65,536, or further if the launch queue cannot hold that many.
  int batch = 0;
  // A batch counts as blocked if queuing it takes this much longer than the warm-up predicts.
  std::chrono::nanoseconds patience = std::chrono::milliseconds{200};
  // Replaces Event::synchronize as the way to wait for a batch's last event. It may throw to
  // cancel.
  std::function<void(const Event&)> wait = nullptr;
  // Evicts the device's caches before each call, outside of the timestamps. A batch then has one
  // call. This allocates twice the size of the largest cache.
  bool flush_cache = false;
};

struct TimeReport {
  Duration median{};      // device time of one call, after subtracting empty_pair per batch
  Duration spread{};      // the interquartile range of that time across the batches
  Duration empty_pair{};  // the time between two timestamps with no work between them
  int batch = 0;
  int samples = 0;
  bool gated = false;              // if false, the times include the host's launch gaps
  bool blocked = false;            // a call blocked behind the gate, so no gate was used
  std::vector<std::string> notes;  // caveats about the result
};

// Calls `work` many times on this thread, with `stream` as the current stream, and times the work
// that it queues there. Blocks until that work is done. Throws Error (unsupported, misuse,
// out_of_memory), and passes on any exception from `work` or `wait`.
TimeReport time(const std::function<void()>& work, const Stream& stream = current_stream(),
                const TimeOptions& options = {});

}  // namespace streamgauge
