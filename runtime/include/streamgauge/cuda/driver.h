// Looks up the driver API at run time, so that a program still starts on a machine with no driver.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <streamgauge/cuda/status.h>

namespace streamgauge::cuda {

// Returns the CUDA 12.0 version of a function. Throws Error (unsupported) if the driver lacks it.
void* find_in_driver(const char* name);

// `Pointer` is a type from cudaTypedefs.h: the function's latest version that is at most 12000. The
// driver's error codes have the same values as the runtime's, and are reported as runtime codes.
template <class Pointer>
class DriverFunction {
 public:
  explicit DriverFunction(const char* name)
      : name_{name}, function_{reinterpret_cast<Pointer>(find_in_driver(name))} {}

  // Throws Error if the call fails. Returns false if the result is "not ready".
  template <class... Arguments>
  bool operator()(Arguments... arguments) const {
    return is_done(static_cast<cudaError_t>(function_(arguments...)), name_);
  }

 private:
  const char* name_;
  Pointer function_;
};

}  // namespace streamgauge::cuda
