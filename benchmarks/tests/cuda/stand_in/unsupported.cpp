// Interprocess events are not simulated.
#include "model.h"

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t*, cudaEvent_t) {
  return stand_in::last_error() = cudaErrorNotSupported;
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t*, cudaIpcEventHandle_t) {
  return stand_in::last_error() = cudaErrorNotSupported;
}
