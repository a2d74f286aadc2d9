// Access to native handles, for cases that call CUDA directly. Such a case must declare `.skip_if =
// is_not_cuda`.
#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/adapter.h>
#include <streamgauge/cuda/hooks.h>

#include "harness/case.h"

namespace streamgauge::bench {

inline int attribute(Device device, cudaDeviceAttr which) {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, which, device.index()), "cudaDeviceGetAttribute");
  return value;
}

inline cudaStream_t native(const Stream& stream) {
  return static_cast<cudaStream_t>(stream.native_handle());
}

inline cudaEvent_t native(const Event& event) {
  return concrete<cuda::Hooks>(event).native_handle();
}

}  // namespace streamgauge::bench
