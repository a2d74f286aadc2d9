// Turns CUDA's return codes into results and errors.
#pragma once

#include <cuda_runtime_api.h>

namespace streamgauge::cuda {

// Clears the thread's last error, so that another library does not mistake our error for its own.
inline void forget(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

// Clears the thread's last error, and throws the status as an Error.
[[noreturn]] void fail(cudaError_t status, const char* call);

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) [[unlikely]] {
    fail(status, call);
  }
}

// Interprets the status of a query: returns true if done, false if pending, and throws on an error.
// CUDA does not store "not ready" as the last error, so there is nothing to clear.
inline bool is_done(cudaError_t status, const char* call) {
  if (status == cudaErrorNotReady) return false;
  check(status, call);
  return true;
}

}  // namespace streamgauge::cuda
