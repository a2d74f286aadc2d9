#include <streamgauge/cuda/status.h>
#include <streamgauge/error.h>

#include <string>

namespace streamgauge::cuda {
namespace {

// If the status means that no GPU can be used at all, returns the reason. Otherwise returns "".
std::string why_unavailable(cudaError_t status) {
  int driver = 0;
  switch (status) {
    case cudaErrorNoDevice: return "the CUDA driver sees no GPU";
    case cudaErrorStubLibrary: return "no CUDA driver found";
    case cudaErrorSystemDriverMismatch:
      return "the CUDA driver does not match the kernel's module, as after an update without a "
             "reboot";
    case cudaErrorCompatNotSupportedOnDevice:
      return "this GPU cannot use the cuda-compat driver that is on the library path";
    case cudaErrorSystemNotReady:
      return "a service that the CUDA driver needs, such as the fabric manager, is not running";
    case cudaErrorInsufficientDriver:
      forget(cudaDriverGetVersion(&driver));
      if (driver == 0) return "no CUDA driver found";
      return "the driver supports CUDA " + std::to_string(driver / 1000) +
             ", but this build needs CUDA " + std::to_string(CUDART_VERSION / 1000);
    default: return {};
  }
}

const char* advice(cudaError_t status) {
  switch (status) {
    case cudaErrorDevicesUnavailable:
      return "; if the GPU is in exclusive mode, end the process that holds it or choose another";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      return "; build for this GPU, with -DCMAKE_CUDA_ARCHITECTURES=native";
    default: return "";
  }
}

}  // namespace

void fail(cudaError_t status, const char* call) {
  forget(status);
  const std::string code = "error " + std::to_string(status);
  if (const auto why = why_unavailable(status); !why.empty()) {
    throw Error{Cause::unavailable,
                why + " (" + code + "); use --device host to measure the CPU back end", status};
  }
  throw Error{status == cudaErrorInvalidDevice ? Cause::bad_device : Cause::native,
              std::string{call} + " failed: " + cudaGetErrorString(status) + " (" +
                  cudaGetErrorName(status) + ", " + code + ")" + advice(status),
              status};
}

}  // namespace streamgauge::cuda
