#include <streamgauge/cuda/status.h>
#include <streamgauge/error.h>

#include <string>

namespace streamgauge::cuda {
namespace {

std::string why_unavailable(cudaError_t status) {
  if (status == cudaErrorNoDevice) return "the CUDA driver sees no GPU";
  int driver = 0;
  forget(cudaDriverGetVersion(&driver));
  if (status == cudaErrorStubLibrary || driver == 0) return "no CUDA driver found";
  return "the driver supports CUDA " + std::to_string(driver / 1000) +
         ", but this build needs CUDA " + std::to_string(CUDART_VERSION / 1000);
}

}  // namespace

void fail(cudaError_t status, const char* call) {
  forget(status);
  const std::string code = "error " + std::to_string(status);
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary ||
      status == cudaErrorNoDevice) {
    throw Error{
        Cause::unavailable,
        why_unavailable(status) + " (" + code + "); use --device host to measure the CPU back end",
        status};
  }
  throw Error{status == cudaErrorInvalidDevice ? Cause::bad_device : Cause::native,
              std::string{call} + " failed: " + cudaGetErrorString(status) + " (" +
                  cudaGetErrorName(status) + ", " + code + ")",
              status};
}

}  // namespace streamgauge::cuda
