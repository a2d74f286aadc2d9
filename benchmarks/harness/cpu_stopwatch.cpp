#include "harness/cpu_stopwatch.h"

#include <chrono>
#include <filesystem>
#include <string>

namespace streamgauge::bench {
namespace {

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);  // This fails only if the thread has exited.
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

// Computes the same clock id as pthread_getcpuclockid, but without needing the thread's handle.
clockid_t clock_of(unsigned long thread_id) {
  constexpr unsigned long per_thread_scheduler_clock = 6;
  return static_cast<clockid_t>((~thread_id << 3U) | per_thread_scheduler_clock);
}

}  // namespace

CpuStopwatch::CpuStopwatch() {
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    threads_.push_back(clock_of(std::stoul(task.path().filename().string())));
  }
  restart();
}

void CpuStopwatch::restart() {
  start_.process = process_time();
  start_.thread = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

CpuTime CpuStopwatch::read() const {
  const Duration thread = read_clock(CLOCK_THREAD_CPUTIME_ID);
  return {thread - start_.thread, process_time() - start_.process};
}

// Linux adds a running thread's time to the process clock only at a scheduler tick, up to 10 ms
// late, or when that thread's own clock is read. So this reads each thread's clock first.
Duration CpuStopwatch::process_time() const {
  for (const clockid_t thread : threads_) read_clock(thread);
  return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace streamgauge::bench
