// Probe work on a CPU. Keep it consistent with ../cuda/kernels.cu.
#include <streamgauge/probe.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "shared_word.h"
#include "yield.h"

namespace streamgauge::probe {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void run(const Spin& work) {
  const auto start = Clock::now();
  while (Clock::now() - start < std::chrono::nanoseconds{work.nanoseconds}) {
  }
}

void run(const Fill& work) { std::memset(work.destination, work.value, work.bytes); }

void run(const Copy& work) { std::memcpy(work.destination, work.source, work.bytes); }

void run(const Hold& work) {
  publish(work.state->entered, 1);
  const auto start = Clock::now();
  for (;;) {
    // Read the clock before the flag. Otherwise a thread that was descheduled past the deadline
    // would report a timeout for a gate that the host opened in the meantime.
    const auto waited = Clock::now() - start;
    if (observe(work.state->open) != 0) break;
    if (waited > std::chrono::nanoseconds{work.deadline_ns}) {
      publish(work.state->timed_out, 1);
      break;
    }
    if (waited >= 1ms || !try_yield()) std::this_thread::sleep_for(100us);
  }
  publish(work.state->left, 1);
}

void run(const Mark& work) {
  publish(work.log->entries[std::atomic_ref { work.log->size } ++], work.value + 1);
}

}  // namespace streamgauge::probe
