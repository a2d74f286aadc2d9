#include "watched_gate.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <future>
#include <string>
#include <thread>

namespace streamgauge::auditing {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Lets another thread watch the one that creates it.
class ThreadMonitor {
 public:
  ThreadMonitor() { pthread_getcpuclockid(pthread_self(), &cpu_clock_); }

  // Whether the thread sleeps or spins for longer than `patience`. Time spent waiting for a core
  // does not count, because on a busy machine every call would seem to block. But a thread that
  // polls and yields gets almost no CPU time on such a machine, so there is also a wall-clock
  // limit.
  bool stalls(const std::future<void>& returned, Duration patience) const {
    constexpr auto tick = 1ms;
    const auto limit = Clock::now() + patience + 1s;
    const Duration cpu_before = cpu_time();
    Duration asleep{};
    while (returned.wait_for(tick) != std::future_status::ready) {
      if (asleep + (cpu_time() - cpu_before) > patience || Clock::now() > limit) return true;
      if (is_asleep()) asleep += tick;
    }
    return false;
  }

 private:
  // Also returns true if the state cannot be read, so that `stalls` falls back to wall-clock time.
  bool is_asleep() const {
    std::string line;
    std::getline(std::ifstream{stat_path_}, line);
    const auto end_of_name = line.rfind(") ");
    return end_of_name == std::string::npos || line[end_of_name + 2] == 'S';
  }
  Duration cpu_time() const {
    timespec used{};
    clock_gettime(cpu_clock_, &used);
    return used.tv_sec * 1s + used.tv_nsec * 1ns;
  }

  std::string stat_path_ = "/proc/self/task/" + std::to_string(syscall(SYS_gettid)) + "/stat";
  clockid_t cpu_clock_{};
};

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
