#include "watched_gate.h"

#include <chrono>
#include <future>
#include <thread>

#include "waiting.h"

namespace streamgauge::auditing {
namespace {

using namespace std::chrono_literals;

// If the call is waiting for the stream, the launch queue still has room. So if a launch from
// another thread returns, the cause is a wait and not a full queue.
Stall diagnose_and_open(Gate& gate, const Stream& stream, Duration patience) {
  std::promise<ThreadMonitor> started;
  auto launched = std::async(std::launch::async, [&] {
    started.set_value({});
    set_current_device(stream.device());  // otherwise CUDA would create a context on GPU 0
    stream.launch();
  });
  const bool full = started.get_future().get().stalls(launched, patience + 100ms);
  gate.open();
  launched.get();
  return full ? Stall::queue_full : Stall::waiting;
}

}  // namespace

WatchedGate::WatchedGate(const Stream& stream, Duration patience, Duration deadline)
    : device_{stream.device()},
      patience_{patience},
      gate_{stream, std::chrono::duration_cast<std::chrono::nanoseconds>(deadline)} {
  // The stream was idle, so this loop ends. CUDA may not start work until the stream is queried.
  while (!stream.query() && !gate_.entered()) std::this_thread::sleep_for(20us);
}

bool WatchedGate::call(const std::function<void()>& function) {
  const Stream stream = current_stream(device_);
  const ThreadMonitor caller;
  // Declared before the promise. On an exception, the broken promise then ends the watchdog.
  std::future<Stall> watchdog;
  std::promise<void> returned;
  watchdog = std::async(std::launch::async, [&, done = returned.get_future()] {
    return caller.stalls(done, patience_) ? diagnose_and_open(gate_, stream, patience_)
                                          : Stall::none;
  });
  function();
  returned.set_value();
  if (const Stall stall = watchdog.get(); stall_ == Stall::none) stall_ = stall;
  return stall_ == Stall::none;
}

}  // namespace streamgauge::auditing
