#include "cases/cuda/stream_counter.h"

#include <condition_variable>
#include <mutex>
#include <new>

namespace streamgauge::bench {

StreamCounter::StreamCounter(Device device, std::chrono::nanoseconds timeout)
    : device_{device},
      memory_{device, sizeof(std::uint32_t), Memory::host},
      word_{*::new (memory_.data()) std::uint32_t{0}},
      watchdog_{[this, timeout](const std::stop_token& stop) { watch(stop, timeout); }} {}

StreamCounter::~StreamCounter() {
  try {
    synchronize(device_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed device has no waits left
  }
}

void StreamCounter::watch(const std::stop_token& stop, std::chrono::nanoseconds timeout) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any stop_signal;
  for (;;) {
    const std::uint32_t due = recorded();
    const std::uint32_t before = word_;
    if (stop_signal.wait_for(lock, stop, timeout, [&] { return stop.stop_requested(); })) return;
    if (static_cast<std::int32_t>(before - due) >= 0 || word_ != before) continue;
    forced_ = true;
    word_ = recorded();
  }
}

}  // namespace streamgauge::bench
