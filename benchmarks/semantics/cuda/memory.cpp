// Rules about CUDA's stream-ordered allocator, and about our allocator during a capture.
#include <cstdint>
#include <string>

#include "program/cuda/memory_pool.h"
#include "semantics/cuda/capture.h"
#include "semantics/filled.h"
#include "semantics/heap.h"

namespace streamgauge::check {
namespace {

constexpr std::size_t bytes = 1 << 16;

void* allocate_async(const Trial& t, const Stream& stream) {
  void* block = nullptr;
  t.step("cudaMallocAsync on " + stream.name());
  CallStatus{cudaMallocAsync(&block, bytes, native(stream))}.succeeds();
  return block;
}

void free_async(const Trial& t, void* block, const Stream& stream) {
  t.step("cudaFreeAsync on " + stream.name());
  CallStatus{cudaFreeAsync(block, native(stream))}.succeeds();
}

// Fills the pool in advance and makes it keep its memory, so that nothing has to be mapped behind a
// gate.
struct WarmPool {
  WarmPool(const Trial& t, const Stream& stream, std::uint64_t keep = UINT64_MAX)
      : threshold{supported(t.device()), keep} {
    free_async(t, allocate_async(t, stream), stream);
    stream.synchronize();
  }
  static Device supported(Device device) {
    if (const auto reason = bench::lacks_memory_pool(device)) Trial::skip(*reason);
    return device;
  }

  bench::ReleaseThreshold threshold;
};

STREAMGAUGE_RULE(
    "pool.alloc",
    "cudaMallocAsync returns immediately, and another stream may use the memory after a "
    "wait.",
    .only_on = on_cuda) {
  const Buffer on_host{t.device(), bytes, Memory::host};
  const auto [a, b] = t.streams<2>();
  const WarmPool pool{t, a};
  Gate gate{a};
  void* const block = allocate_async(t, a);
  b.wait(a);
  b.launch("a fill with 1", probe::Fill{block, 1, bytes});
  b.launch("a copy to the host", probe::Copy{on_host.data(), block, bytes});
  free_async(t, block, b);
  gate.open();
  b.synchronize();
  expect_filled(on_host, 1);
}

STREAMGAUGE_RULE("pool.free",
                 "Memory stays intact for work that was queued before cudaFreeAsync, even if "
                 "another stream allocates in the meantime.",
                 .only_on = on_cuda) {
  const Buffer on_host{t.device(), bytes, Memory::host};
  const auto [a, b] = t.streams<2>();
  const WarmPool pool{t, a};
  void* const first = allocate_async(t, a);
  a.launch("a fill with 1", probe::Fill{first, 1, bytes});
  Gate gate{a};
  gate.await_entry();
  a.launch("a copy to the host", probe::Copy{on_host.data(), first, bytes});
  free_async(t, first, a);
  void* const second = allocate_async(t, b);
  b.launch("a fill with 2", probe::Fill{second, 2, bytes});
  free_async(t, second, b);
  t.after_settling([&, &b = b] { return b.raw().query(); });  // The driver may make B wait.
  gate.open();
  t.synchronize_device();
  expect_filled(on_host, 1);
  t.remark(second == first ? "B was given the same memory" : "B was given other memory");
}

STREAMGAUGE_RULE(
    "pool.trim",
    "Reports how much memory a pool with a release threshold of 0 keeps after a synchronize.",
    .only_on = on_cuda) {
  const auto a = t.stream();
  const WarmPool pool{t, a, /*keep=*/0};
  t.observe("it keeps " + std::to_string(pool.threshold.reserved_bytes()) + " bytes");
}

STREAMGAUGE_RULE(
    "cache.capture",
    "The allocator does not record or query events during a capture. It does so afterwards.",
    .subject = Subject::runtime, .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a, b}};
  Block p = heap.allocate(a);
  p.record_stream(b);
  heap.allocate(a).record_stream(b);
  Capture capture{b};
  heap.allocate(b);
  p.free();
  heap.allocate(a).expect_avoids(p);
  capture.end().succeeds();
  heap.allocate(b);
  b.synchronize();
  heap.allocate(b);
  t.expect(heap.raw().stats().pending_bytes == 0, "both blocks have been reclaimed",
           "they have not");
}

}  // namespace
}  // namespace streamgauge::check
