#include "waiting.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "../core/yield.h"

namespace streamgauge::auditing {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool poll(Duration limit, const std::function<bool()>& condition) {
  for (const auto start = Clock::now();;) {
    const auto waited = Clock::now() - start;
    if (condition()) return true;
    if (waited > limit) return false;
    if (waited > 200us || !try_yield()) std::this_thread::sleep_for(100us);
  }
}

bool becomes_true(Device device, Duration limit, const std::function<bool()>& condition) {
  if (device.lacks(Capability::settle)) return poll(limit, condition);
  settle(device);
  return condition();
}

ThreadMonitor::ThreadMonitor()
    : stat_path_{"/proc/self/task/" + std::to_string(syscall(SYS_gettid)) + "/stat"} {
  pthread_getcpuclockid(pthread_self(), &cpu_clock_);
}

// Time spent waiting for a core does not count, because on a busy machine every call would seem to
// block. But a thread that polls and yields gets almost no CPU time on such a machine, so there is
// also a wall-clock limit.
bool ThreadMonitor::stalls(const std::future<void>& returned, Duration patience) const {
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

// Also returns true if the state cannot be read, so that `stalls` falls back to wall-clock time.
bool ThreadMonitor::is_asleep() const {
  std::string line;
  std::getline(std::ifstream{stat_path_}, line);
  const auto end_of_name = line.rfind(") ");
  return end_of_name == std::string::npos || line[end_of_name + 2] == 'S';
}

Duration ThreadMonitor::cpu_time() const {
  timespec used{};
  clock_gettime(cpu_clock_, &used);
  return used.tv_sec * 1s + used.tv_nsec * 1ns;
}

}  // namespace streamgauge::auditing
