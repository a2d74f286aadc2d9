// Measures the CUDA driver API and runtime API. Each layer checks its return codes, as a real
// caller would.
#include "cases/layer.h"

#include <streamgauge/cuda/driver.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#include "cases/cuda/native.h"

namespace streamgauge::bench::layer {
namespace {

using cuda::check;
using cuda::DriverFunction;

struct Handles {
  explicit Handles(const Fixture& fixture)
      : stream{native(fixture.stream)},
        event{native(fixture.event)},
        complete{native(fixture.complete)} {}

  cudaStream_t stream;
  cudaEvent_t event;
  cudaEvent_t complete;
};

struct Runtime : Handles {
  using Handles::Handles;

  bool query() const { return cuda::is_done(cudaStreamQuery(stream), "cudaStreamQuery"); }
  void record() const { check(cudaEventRecord(event, stream), "cudaEventRecord"); }
  void wait() const { check(cudaStreamWaitEvent(stream, complete, 0), "cudaStreamWaitEvent"); }
  void synchronize() const { check(cudaStreamSynchronize(stream), "cudaStreamSynchronize"); }
};

struct DriverApi {
  static const DriverApi& get() {
    static const DriverApi api;
    return api;
  }

  DriverFunction<PFN_cuStreamQuery_v2000> query{"cuStreamQuery"};
  DriverFunction<PFN_cuEventRecord_v2000> record{"cuEventRecord"};
  DriverFunction<PFN_cuStreamWaitEvent_v3020> wait{"cuStreamWaitEvent"};
  DriverFunction<PFN_cuStreamSynchronize_v2000> synchronize{"cuStreamSynchronize"};
};

struct Driver : Handles {
  using Handles::Handles;

  bool query() const { return api.query(stream); }
  void record() const { api.record(event, stream); }
  void wait() const { api.wait(stream, complete, 0U); }
  void synchronize() const { api.synchronize(stream); }

  DriverApi api = DriverApi::get();
};

const bool cuda_added = add_concrete(cuda::Hooks::name, batch<Concrete<cuda::Hooks>>);

STREAMGAUGE_CASE("layer/{operation}/driver",
                 "Host time of {operation}, through the CUDA driver API.",
                 .axes = {operation_axis()}, .skip_if = is_not_cuda,
                 .counters = {{"runtime_adds_ns", "ns", "neither"}}) {
  measure(c, batch<Driver>, LayerAbove{batch<Runtime>, "runtime_adds_ns"});
}

STREAMGAUGE_CASE("layer/{operation}/runtime",
                 "Host time of {operation}, through the CUDA runtime API.",
                 .axes = {operation_axis()}, .skip_if = is_not_cuda,
                 .counters = {{"concrete_adds_ns", "ns", "neither"}}) {
  measure(c, batch<Runtime>, LayerAbove{batch<Concrete<cuda::Hooks>>, "concrete_adds_ns"});
}

// This case needs no GPU, but some toolkits lack the NVTX header.
#if __has_include(<nvtx3/nvToolsExt.h>)
STREAMGAUGE_CASE(
    "layer/nvtx_range/push_pop",
    "Host time of pushing and popping an NVTX range, with whatever tool is attached.") {
  constexpr int ranges = 1000;
  c.sample(ranges, [] {
    return time_batch(ranges, [](int) {
      nvtxRangePushA("range");
      nvtxRangePop();
      // Otherwise the compiler could move NVTX's check for an attached tool out of the loop.
      asm volatile("" ::: "memory");
    });
  });
}
#endif

}  // namespace
}  // namespace streamgauge::bench::layer
