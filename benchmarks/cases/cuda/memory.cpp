// Measures CUDA's own allocators, for comparison with memory/allocate_free/cached.
#include <cstdint>

#include "harness/case.h"
#include "program/cuda/memory_pool.h"

namespace streamgauge::bench {
namespace {

constexpr std::size_t bytes = 512;
constexpr int pairs = 16;

STREAMGAUGE_CASE("memory/allocate_free/cuda_malloc",
                 "Host time of cudaMalloc and cudaFree of 512 bytes on an idle GPU, while another "
                 "small block stays allocated.",
                 .skip_if = is_not_cuda) {
  const DeviceGuard current{c.device()};
  // Keep another block allocated, as a real program would, so that the page stays mapped.
  const Buffer neighbour{c.device(), bytes};
  c.sample(pairs, [] {
    return time_batch(pairs, [](int) {
      void* block = nullptr;
      cuda::check(cudaMalloc(&block, bytes), "cudaMalloc");
      cuda::check(cudaFree(block), "cudaFree");
    });
  });
}

STREAMGAUGE_CASE("memory/allocate_free/cuda_malloc_async",
                 "Host time of cudaMallocAsync and cudaFreeAsync of 512 bytes on one stream, from "
                 "a pool that keeps its memory.",
                 .skip_if = lacks_memory_pool) {
  const ReleaseThreshold keep_all{c.device(), UINT64_MAX};
  const Stream stream = c.stream("owner");
  auto* const handle = static_cast<cudaStream_t>(stream.native_handle());
  c.sample(pairs, [&] {
    const auto cost = time_batch(pairs, [&](int) {
      void* block = nullptr;
      cuda::check(cudaMallocAsync(&block, bytes, handle), "cudaMallocAsync");
      cuda::check(cudaFreeAsync(block, handle), "cudaFreeAsync");
    });
    stream.synchronize();
    return cost;
  });
}

}  // namespace
}  // namespace streamgauge::bench
