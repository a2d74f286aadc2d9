#include "harness/trace.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace streamgauge::bench::trace {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("streamgauge");
  return handle;
}

}  // namespace

void push(const std::string& name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name.c_str();
  nvtxDomainRangePushEx(domain(), &range);
}

void pop() { nvtxDomainRangePop(domain()); }

void name_this_thread(const std::string& name) {
  nvtxNameOsThreadA(static_cast<std::uint32_t>(syscall(SYS_gettid)), name.c_str());
}

void name_stream(const Stream& stream, const std::string& name) {
  Backend& backend = stream.device().backend();
  if (backend.has_cuda_streams()) {
    nvtxNameCudaStreamA(static_cast<cudaStream_t>(stream.native_handle()), name.c_str());
  } else if (backend.streams_are_threads()) {
    stream.enqueue([name] { name_this_thread(name); });
    stream.synchronize();
  }
}

}  // namespace streamgauge::bench::trace
