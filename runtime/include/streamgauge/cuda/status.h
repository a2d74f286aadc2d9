// Turns CUDA's return codes into results and errors.
#pragma once

#include <cuda_runtime_api.h>

namespace streamgauge::cuda {

// Clears the thread's last error, so that the next library to look does not take ours for its own.
inline void forget(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

// Forgets the status and throws it as an Error.
[[noreturn]] void fail(cudaError_t status, const char* call);

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) [[unlikely]] {
    fail(status, call);
  }
}

// A query's three outcomes. "Not ready" does not count as the last error, so it needs no clearing.
inline bool is_done(cudaError_t status, const char* call) {
  if (status == cudaErrorNotReady) return false;
  check(status, call);
  return true;
}

}  // namespace streamgauge::cuda
