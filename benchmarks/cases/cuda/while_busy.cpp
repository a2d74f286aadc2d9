// Which of CUDA's own calls block behind a busy stream? Those that the generic handles reach, such
// as cudaMalloc and cudaFree, are in ../while_busy.cpp.
#include "cases/while_busy.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "cases/cuda/native.h"
#include "program/cuda/memory_pool.h"

namespace streamgauge::bench {
namespace {

using cuda::check;

// CUDA may stage a small pageable copy and return, which it cannot do with a large one.
constexpr std::size_t small = std::size_t{4} << 10U;
constexpr std::size_t large = std::size_t{4} << 20U;

struct Operands {
  void* on_device;
  void* pageable;
  std::size_t bytes;
  cudaStream_t busy;
};

void add(const std::string& name, const std::string& what, void (*call)(const Operands&),
         std::size_t bytes = small, StreamOptions of_busy = {}) {
  const auto run = [=](Case& c) {
    const DeviceGuard guard{c.device()};  // whose legacy stream is meant
    const Buffer on_device{c.device(), bytes};
    std::vector<std::byte> pageable(bytes);
    const DrainAtExit drain{c.device()};
    time_while_busy(
        c,
        [&](const Stream& busy) { call({on_device.data(), pageable.data(), bytes, native(busy)}); },
        [&] { synchronize(c.device()); }, of_busy);
  };
  auto spec = while_busy_case(name, what, run);
  spec.unless = only_on_cuda();
  add_case(std::move(spec));
}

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

void pooled(Case& c) {
  const ReleaseThreshold keep_all{c.device(), UINT64_MAX};
  time_while_busy(c, [](const Stream& busy) {
    void* block = nullptr;
    check(cudaMallocAsync(&block, small, native(busy)), "cudaMallocAsync");
    check(cudaFreeAsync(block, native(busy)), "cudaFreeAsync");
  });
}

const bool added = [] {
  constexpr StreamOptions blocking{.blocking = true};
  add("copy_from_pageable", "cudaMemcpyAsync of 4 KiB from pageable memory", from_pageable);
  add("copy_from_pageable_large", "cudaMemcpyAsync of 4 MiB from pageable memory", from_pageable,
      large);
  add("copy_to_pageable", "cudaMemcpyAsync of 4 KiB to pageable memory", to_pageable);
  add("memcpy", "cudaMemcpy of 4 KiB to the host, with non-blocking streams", copy);
  add("memcpy_blocking_stream", "cudaMemcpy of 4 KiB to the host, with blocking streams", copy,
      small, blocking);
  add("memset", "cudaMemset of 4 KiB, with non-blocking streams", fill);
  add("memset_blocking_stream", "cudaMemset of 4 KiB, with blocking streams", fill, small,
      blocking);

  auto spec = while_busy_case(
      "malloc_async", "cudaMallocAsync and cudaFreeAsync of 4 KiB from a warm pool", pooled);
  spec.unless = lacks_memory_pool;
  return add_case(std::move(spec));
}();

}  // namespace
}  // namespace streamgauge::bench
