#include <streamgauge/cuda/driver.h>
#include <streamgauge/error.h>

#include <string>

namespace streamgauge::cuda {

void* find_in_driver(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  // Do not request this toolkit's version, which an older driver of the same major version rejects.
  constexpr unsigned version = 12000;
  check(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream, nullptr),
        "cudaGetDriverEntryPointByVersion");
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableLegacyStream, nullptr),
        "cudaGetDriverEntryPoint");
#endif
  if (function == nullptr) {  // CUDA reports success even if the function is missing
    throw Error{Cause::unsupported, std::string{"this CUDA driver lacks "} + name + "; update it"};
  }
  return function;
}

}  // namespace streamgauge::cuda
