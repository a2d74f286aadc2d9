// Streams, events and host functions.
#include <algorithm>
#include <chrono>

#include "model.h"

using stand_in::api;
using stand_in::Call;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api(__func__, [&](Call& call) {
    Call::require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking,
                  cudaErrorInvalidValue);
    *stream = call.create_stream(flags, std::clamp(priority, stand_in::greatest_priority, 0));
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return api(__func__, [&](Call& call) { *stream = call.create_stream(cudaStreamDefault, 0); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api(__func__, [&](Call& call) { call.destroy_stream(stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api(__func__, [&](Call& call) { *flags = call.stream(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api(__func__, [&](Call& call) { *priority = call.stream(stream).priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api(__func__, [&](Call& call) { *id = call.stream(stream).id; });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api(__func__, [&](Call& call) {
    call.stream(stream);
    *status = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    return call.outstanding(call.stream(stream)).empty() ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api(__func__, [&](Call& call) { call.wait_for(call.outstanding(call.stream(stream))); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api(__func__, [&](Call& call) {
    Call::require(flags == cudaEventWaitDefault, cudaErrorInvalidValue);
    stand_in::Stream& waiter = call.stream(stream);
    if (const auto record = call.event(event).record) call.submit(waiter, nullptr, record);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api(__func__, [&](Call& call) {
    Call::require(function != nullptr, cudaErrorInvalidValue);
    call.submit(call.stream(stream), [=] { function(data); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api(__func__, [&](Call& call) {
    Call::require((flags & cudaEventInterprocess) == 0, cudaErrorNotSupported);
    const unsigned known = cudaEventBlockingSync | cudaEventDisableTiming;
    Call::require((flags & ~known) == 0, cudaErrorInvalidValue);
    *event = call.create_event(flags);
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api(__func__, [&](Call& call) { call.destroy_event(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api(__func__, [&](Call& call) {
    stand_in::Stream& target = call.stream(stream);
    Call::require(call.event(event).device == target.device, cudaErrorInvalidResourceHandle);
    const auto record = call.submit(target, nullptr);
    call.event(event).record = record;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api(__func__, [&](Call& call) {
    const auto& record = call.event(event).record;
    return !record || record->done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api(__func__, [&](Call& call) {
    if (const auto record = call.event(event).record) call.wait_for({record});
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api("cudaEventElapsedTime", [&](Call& call) {  // a macro in some toolkits
    const stand_in::Event& from = call.event(start);
    const stand_in::Event& to = call.event(end);
    const bool timed = ((from.flags | to.flags) & cudaEventDisableTiming) == 0;
    Call::require(timed && from.record && to.record && from.device == to.device,
                  cudaErrorInvalidResourceHandle);
    if (!from.record->done || !to.record->done) return cudaErrorNotReady;
    *milliseconds =
        std::chrono::duration<float, std::milli>{to.record->finished - from.record->finished}
            .count();
    return cudaSuccess;
  });
}
