#include <streamgauge/probe.h>

#include <cstdint>

#include "kernels.h"

namespace {

__device__ std::int64_t now_ns() {
  std::int64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ void spin(std::int64_t nanoseconds) {
  const auto start = now_ns();
  while (now_ns() - start < nanoseconds) {
  }
}

}  // namespace

// C linkage keeps the kernel's name readable in a profiler.
extern "C" {

// One thread polls the clock. The others wait at the barrier, and so keep occupying the
// multiprocessor.
__global__ void streamgauge_occupy(streamgauge::probe::Spin work) {
  if (threadIdx.x == 0) spin(work.nanoseconds);
  __syncthreads();
}

}  // extern "C"

namespace streamgauge::bench::kernels {

const void* occupy() { return reinterpret_cast<const void*>(streamgauge_occupy); }

}  // namespace streamgauge::bench::kernels
