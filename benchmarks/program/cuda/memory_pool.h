// The pool behind cudaMallocAsync, as cases and rules use it.
#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/interface.h>
#include <streamgauge/cuda/status.h>

#include <cstdint>
#include <optional>
#include <string>

namespace streamgauge::bench {

inline std::optional<std::string> lacks_memory_pool(Device device) {
  if (!device.backend().has_cuda_streams()) return "it is about CUDA's own memory pools";
  int supported = 0;
  cuda::check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device.index()),
              "cudaDeviceGetAttribute");
  if (supported != 0) return std::nullopt;
  return "this GPU has no memory pools";
}

// Sets how many free bytes the device's default pool may keep at a synchronize, for a scope.
class ReleaseThreshold {
 public:
  ReleaseThreshold(Device device, std::uint64_t bytes) {
    cuda::check(cudaDeviceGetDefaultMemPool(&pool_, device.index()), "cudaDeviceGetDefaultMemPool");
    former_ = read(cudaMemPoolAttrReleaseThreshold);
    cuda::check(set(bytes), "cudaMemPoolSetAttribute");
  }
  ~ReleaseThreshold() { cuda::forget(set(former_)); }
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
  std::uint64_t former_;
};

}  // namespace streamgauge::bench
