#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/cuda/status.h>

namespace streamgauge::cuda {

// Makes a device CUDA's current one for a scope. It asks every time, because another library may
// share the thread, and switches only if it must, because switching creates a context. So
// does switching back: a new thread that works on another GPU than 0 should make it current first.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_{device} {
    check(cudaGetDevice(&former_), "cudaGetDevice");
    if (former_ != device_) check(cudaSetDevice(device_), "cudaSetDevice");
  }
  ~DeviceScope() {
    if (former_ != device_) forget(cudaSetDevice(former_));
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int device_;
  int former_ = 0;
};

}  // namespace streamgauge::cuda
