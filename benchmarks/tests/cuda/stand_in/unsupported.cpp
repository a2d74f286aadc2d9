// Graphs and interprocess events are left to real hardware.
#include "model.h"

namespace {

cudaError_t unsupported() { return stand_in::last_error() = cudaErrorNotSupported; }

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) { return unsupported(); }
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t*) { return unsupported(); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t, cudaStream_t, unsigned) { return unsupported(); }
cudaError_t cudaGraphInstantiate(cudaGraphExec_t*, cudaGraph_t, unsigned long long) {
  return unsupported();
}
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return unsupported(); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t) { return unsupported(); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return unsupported(); }
cudaError_t cudaGraphDestroy(cudaGraph_t) { return unsupported(); }
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t*, cudaEvent_t) { return unsupported(); }
cudaError_t cudaIpcOpenEventHandle(cudaEvent_t*, cudaIpcEventHandle_t) { return unsupported(); }
