#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/cuda/status.h>

namespace streamgauge::cuda {

// Sets CUDA's current device for a scope. It reads the current device every time, because another
// library on this thread may have changed it. It switches only when necessary, because a switch
// creates a context. Switching back creates one too, so a new thread that uses a GPU other than 0
// should make that GPU current first. The constructor throws Error if CUDA fails.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_{device} {
    check(cudaGetDevice(&previous_), "cudaGetDevice");
    if (previous_ != device_) check(cudaSetDevice(device_), "cudaSetDevice");
  }
  ~DeviceScope() {
    if (previous_ != device_) forget(cudaSetDevice(previous_));
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int device_;
  int previous_ = 0;
};

}  // namespace streamgauge::cuda
