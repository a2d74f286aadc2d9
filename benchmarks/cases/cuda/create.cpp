// Measures creating a CUDA context, which every process must do before its first launch.
#include <streamgauge/cuda/driver.h>

#include <optional>
#include <string>

#include "cases/cuda/native.h"

namespace streamgauge::bench {
namespace {

using cuda::DriverFunction;

std::optional<std::string> allows_no_second_context(Device device) {
  if (auto why = is_not_cuda(device)) return why;
  if (attribute(device, cudaDevAttrComputeMode) == cudaComputeModeDefault) return std::nullopt;
  return "the GPU is in exclusive mode, which allows only one context";
}

STREAMGAUGE_CASE(
    "create/context",
    "Host time of creating a CUDA context, in a process that has already initialised the driver.",
    .skip_if = allows_no_second_context, .counters = {{"destroy_ns", "ns", "lower"}}) {
  const DriverFunction<PFN_cuCtxCreate_v11040> create{"cuCtxCreate"};
  const DriverFunction<PFN_cuCtxDestroy_v4000> destroy{"cuCtxDestroy"};
  CUdevice gpu = 0;
  DriverFunction<PFN_cuDeviceGet_v2000>{"cuDeviceGet"}(&gpu, c.device().index());
  c.sample(1, [&] {
    CUcontext context = nullptr;
    const auto cost = time_batch(1, [&](int) { create(&context, nullptr, 0, 0U, gpu); });
    // This also makes the runtime's own context current again.
    c.tally("destroy_ns", time_batch(1, [&](int) { destroy(context); }).count());
    return cost;
  });
}

}  // namespace
}  // namespace streamgauge::bench
