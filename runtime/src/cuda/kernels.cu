// Probe work on a GPU. Keep it consistent with ../core/probe.cpp.
#include <streamgauge/probe.h>

#include <cstdint>

#include "kernels.h"

namespace probe = streamgauge::probe;

namespace {

// Returns nanoseconds. Unlike clock64, this timer does not depend on the GPU's clock frequency.
__device__ std::int64_t now() {
  std::int64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// The fence ensures that a host that sees this write also sees all earlier writes.
__device__ void publish(std::uint32_t& word, std::uint32_t value) {
  __threadfence_system();
  *static_cast<volatile std::uint32_t*>(&word) = value;
}

__device__ std::uint32_t observe(std::uint32_t& word) {
  return *static_cast<volatile std::uint32_t*>(&word);
}

}  // namespace

// The names are not mangled, so that they are readable in a profile.
extern "C" {

__global__ void streamgauge_empty(probe::Empty) {}

__global__ void streamgauge_spin(probe::Spin work) {
  const auto start = now();
  while (now() - start < work.nanoseconds) {
  }
}

__global__ void streamgauge_hold(probe::Hold work) {
  // This flag only says that the kernel has started, so it needs no fence. A fence would add to the
  // time that the case launch/to_start measures.
  *static_cast<volatile std::uint32_t*>(&work.state->entered) = 1;
  const auto start = now();
  for (;;) {
    const auto waited = now() - start;
    if (observe(work.state->open) != 0) break;
    if (waited > work.deadline_ns) {
      publish(work.state->timed_out, 1);
      break;
    }
  }
  publish(work.state->left, 1);
}

__global__ void streamgauge_mark(probe::Mark work) {
  publish(work.log->entries[atomicAdd(&work.log->size, 1U)], work.value + 1);
}

}  // extern "C"

namespace streamgauge::cuda::kernels {

const void* empty() { return reinterpret_cast<const void*>(streamgauge_empty); }
const void* spin() { return reinterpret_cast<const void*>(streamgauge_spin); }
const void* hold() { return reinterpret_cast<const void*>(streamgauge_hold); }
const void* mark() { return reinterpret_cast<const void*>(streamgauge_mark); }

}  // namespace streamgauge::cuda::kernels
