// Measures which CUDA calls block while a stream is busy. Calls that the generic handles make, such
// as cudaMalloc and cudaFree, are in ../launch.cpp.
#include "cases/launch.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cases/cuda/native.h"
#include "program/cuda/memory_pool.h"

namespace streamgauge::bench {
namespace {

using cuda::check;

// CUDA may copy a small pageable buffer to a staging area and return early. It cannot do that for a
// large one.
constexpr std::size_t small = std::size_t{4} << 10U;
constexpr std::size_t large = std::size_t{4} << 20U;

struct Operands {
  void* on_device;
  void* pageable;
  std::size_t bytes;
  cudaStream_t busy;
};

void from_pageable(const Operands& o) {
  check(cudaMemcpyAsync(o.on_device, o.pageable, o.bytes, cudaMemcpyDefault, o.busy),
        "cudaMemcpyAsync");
}

void to_pageable(const Operands& o) {
  check(cudaMemcpyAsync(o.pageable, o.on_device, o.bytes, cudaMemcpyDefault, o.busy),
        "cudaMemcpyAsync");
}

void copy(const Operands& o) {
  check(cudaMemcpy(o.pageable, o.on_device, o.bytes, cudaMemcpyDefault), "cudaMemcpy");
}

void fill(const Operands& o) { check(cudaMemset(o.on_device, 1, o.bytes), "cudaMemset"); }

struct BusyCall {
  void (*function)(const Operands&);
  std::size_t bytes = small;
  StreamOptions busy_options{};
};

constexpr StreamOptions blocking{.blocking = true};

const Axis busy_calls{
    "call",
    {{"copy_from_pageable", "cudaMemcpyAsync of 4 KiB from pageable memory",
      BusyCall{from_pageable}},
     {"copy_from_pageable_large", "cudaMemcpyAsync of 4 MiB from pageable memory",
      BusyCall{from_pageable, large}},
     {"copy_to_pageable", "cudaMemcpyAsync of 4 KiB to pageable memory", BusyCall{to_pageable}},
     {"memcpy", "cudaMemcpy of 4 KiB to the host, with non-blocking streams", BusyCall{copy}},
     {"memcpy_blocking_stream", "cudaMemcpy of 4 KiB to the host, with blocking streams",
      BusyCall{copy, small, blocking}},
     {"memset", "cudaMemset of 4 KiB, with non-blocking streams", BusyCall{fill}},
     {"memset_blocking_stream", "cudaMemset of 4 KiB, with blocking streams",
      BusyCall{fill, small, blocking}}}};

STREAMGAUGE_CASE("launch/while_busy/{call}",
                 "Host time of {call}, while a stream is busy for 1 ms.", .axes = {busy_calls},
                 .needs = {Capability::gates}, .skip_if = is_not_cuda,
                 .counters = while_busy_counters()) {
  const auto call = c.axis<BusyCall>("call");
  const DeviceGuard guard{c.device()};  // Some calls use the current device's legacy stream.
  const Buffer on_device{c.device(), call.bytes};
  std::vector<std::byte> pageable(call.bytes);
  const DrainAtExit drain{c.device()};
  const auto make_call = [&](const Stream& busy) {
    call.function({on_device.data(), pageable.data(), call.bytes, native(busy)});
  };
  time_while_busy(c, make_call, [&] { synchronize(c.device()); }, call.busy_options);
}

STREAMGAUGE_CASE("launch/while_busy/malloc_async",
                 "Host time of cudaMallocAsync and cudaFreeAsync of 4 KiB from a warm pool, while "
                 "a stream is busy for 1 ms.",
                 .needs = {Capability::gates}, .skip_if = lacks_memory_pool,
                 .counters = while_busy_counters()) {
  const ReleaseThreshold keep_all{c.device(), UINT64_MAX};
  time_while_busy(c, [](const Stream& busy) {
    void* block = nullptr;
    check(cudaMallocAsync(&block, small, native(busy)), "cudaMallocAsync");
    check(cudaFreeAsync(block, native(busy)), "cudaFreeAsync");
  });
}

}  // namespace
}  // namespace streamgauge::bench
