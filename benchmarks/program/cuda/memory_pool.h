// Access to the memory pool of cudaMallocAsync, for both cases and rules.
#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/interface.h>
#include <streamgauge/cuda/status.h>

#include <cstdint>
#include <optional>
#include <string>

namespace streamgauge::bench {

inline std::optional<std::string> lacks_memory_pool(Device device) {
  if (!device.backend().has_cuda_streams()) return "it needs CUDA's memory pools";
  int supported = 0;
  cuda::check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device.index()),
              "cudaDeviceGetAttribute");
  if (supported != 0) return std::nullopt;
  return "this GPU has no memory pools";
}

// Sets the release threshold of the device's default pool for a scope. The threshold is the number
// of unused bytes that the pool may keep when the host synchronizes.
class ReleaseThreshold {
 public:
  ReleaseThreshold(Device device, std::uint64_t bytes) {
    cuda::check(cudaDeviceGetDefaultMemPool(&pool_, device.index()), "cudaDeviceGetDefaultMemPool");
    previous_ = read(cudaMemPoolAttrReleaseThreshold);
    cuda::check(set(bytes), "cudaMemPoolSetAttribute");
  }
  ~ReleaseThreshold() { cuda::forget(set(previous_)); }
  ReleaseThreshold(const ReleaseThreshold&) = delete;
  ReleaseThreshold& operator=(const ReleaseThreshold&) = delete;

  std::uint64_t reserved_bytes() const { return read(cudaMemPoolAttrReservedMemCurrent); }

 private:
  std::uint64_t read(cudaMemPoolAttr attribute) const {
    std::uint64_t value = 0;
    cuda::check(cudaMemPoolGetAttribute(pool_, attribute, &value), "cudaMemPoolGetAttribute");
    return value;
  }
  cudaError_t set(std::uint64_t bytes) const {
    return cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes);
  }

  cudaMemPool_t pool_ = nullptr;
  std::uint64_t previous_;
};

}  // namespace streamgauge::bench
