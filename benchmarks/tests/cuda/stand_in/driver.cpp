// The few functions of the driver API that are looked up at run time.
#include <cuda.h>

#include <atomic>
#include <cstdint>

#include "model.h"

namespace stand_in {
namespace {

// Driver API errors have the same numbers as the runtime's, and do not set its last error.
template <class Body>
CUresult driver_api(const char* name, Body body) {
  cudaError_t ignored = cudaSuccess;
  return static_cast<CUresult>(api(name, body, ignored));
}

CUresult stream_query(CUstream stream) {
  return driver_api("cuStreamQuery", [&](Call& call) { return query_stream(call, stream); });
}

CUresult stream_synchronize(CUstream stream) {
  return driver_api("cuStreamSynchronize", [&](Call& call) { synchronize_stream(call, stream); });
}

CUresult stream_wait_event(CUstream stream, CUevent event, unsigned flags) {
  return driver_api("cuStreamWaitEvent",
                    [&](Call& call) { wait_event(call, stream, event, flags); });
}

CUresult event_record(CUevent event, CUstream stream) {
  return driver_api("cuEventRecord", [&](Call& call) { record_event(call, event, stream, 0); });
}

std::atomic_ref<std::uint32_t> word_at(Call& call, CUdeviceptr address, unsigned flags) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* const word = reinterpret_cast<std::uint32_t*>(address);
  Call::require(flags == 0, cudaErrorNotSupported);
  Call::require(address % sizeof *word == 0 && call.find(word, sizeof *word) != nullptr,
                cudaErrorInvalidValue);
  return std::atomic_ref{*word};
}

CUresult stream_write_value(CUstream stream, CUdeviceptr address, cuuint32_t value,
                            unsigned flags) {
  return driver_api("cuStreamWriteValue32", [&](Call& call) {
    call.submit(call.stream(stream),
                [word = word_at(call, address, flags), value] { word = value; });
  });
}

// As on a GPU, this wait has no timeout.
CUresult stream_wait_value(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return driver_api("cuStreamWaitValue32", [&](Call& call) {
    call.submit(call.stream(stream), [word = word_at(call, address, flags), value] {
      while (static_cast<std::int32_t>(word - value) < 0) {
        std::this_thread::sleep_for(std::chrono::microseconds{10});
      }
    });
  });
}

CUresult device_get(CUdevice* device, int ordinal) {
  return driver_api("cuDeviceGet", [&](Call&) {
    Call::require(ordinal >= 0 && ordinal < device_count, cudaErrorInvalidDevice);
    *device = ordinal;
  });
}

CUresult primary_context_state(CUdevice device, unsigned* flags, int* active) {
  return driver_api("cuDevicePrimaryCtxGetState", [&](Call& call) {
    *flags = 0;
    *active = call.has_context(device) ? 1 : 0;
  });
}

// An additional context has no effect here, except that its thread must not leave it current.
thread_local int pushed_contexts = 0;

CUresult context_create(CUcontext* context, CUexecAffinityParam* /*affinity*/, int /*count*/,
                        unsigned /*flags*/, CUdevice device) {
  return driver_api("cuCtxCreate", [&](Call&) {
    Call::require(device >= 0 && device < device_count, cudaErrorInvalidDevice);
    if (pushed_contexts++ > 0) Call::undefined("a context was left current");
    *context = reinterpret_cast<CUcontext>(&pushed_contexts);
  });
}

CUresult context_destroy(CUcontext context) {
  return driver_api("cuCtxDestroy", [&](Call&) {
    if (context == nullptr || pushed_contexts-- == 0) Call::undefined("a dead context was used");
  });
}

cudaError_t look_up(std::string_view symbol, void** function, unsigned version) {
  return api("cudaGetDriverEntryPoint", [&](Call&) {
    Call::require(version <= CUDART_VERSION, cudaErrorInvalidValue);
    *function = nullptr;  // An unknown name is not an error.
    const auto offer = [&](std::string_view name, auto* twin) {
      if (name == symbol) *function = reinterpret_cast<void*>(twin);
    };
    offer("cuStreamQuery", stream_query);
    offer("cuStreamSynchronize", stream_synchronize);
    offer("cuStreamWaitEvent", stream_wait_event);
    offer("cuEventRecord", event_record);
    offer("cuStreamWriteValue32", stream_write_value);
    offer("cuStreamWaitValue32", stream_wait_value);
    offer("cuCtxCreate", context_create);
    offer("cuCtxDestroy", context_destroy);
    offer("cuDeviceGet", device_get);
    offer("cuDevicePrimaryCtxGetState", primary_context_state);
  });
}

}  // namespace
}  // namespace stand_in

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  return stand_in::look_up(symbol, function, version);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult*) {
  return stand_in::look_up(symbol, function, CUDART_VERSION);
}
#endif
