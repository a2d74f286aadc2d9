// Streams, events and host functions.
#include <algorithm>
#include <chrono>

#include "model.h"

namespace stand_in {
namespace {

// Returns the stream or event, or fails if a capture forbids the host to query it.
template <class Subject>
Subject& observed(Call& call, Subject& subject) {
  call.refuse_if_captured(subject.captured, std::is_same_v<Subject, Event>
                                                ? cudaErrorCapturedEvent
                                                : cudaErrorStreamCaptureUnsupported);
  call.refuse_if_unsafe();
  return subject;
}

// A wait on an event that was last recorded in a capture.
void join(Call& call, Stream& waiter, const Captured& event) {
  auto& [capture, tips] = waiter.captured;
  if (capture != event.capture) {
    call.refuse_if_captured(waiter.captured, cudaErrorStreamCaptureMerge);
    Call::require(!event.capture->streams.empty(), cudaErrorInvalidValue);
    if (waiter.is_legacy) call.refuse_if_captured(event, cudaErrorStreamCaptureImplicit);
    capture = event.capture;
    capture->streams.push_back(&waiter);
  }
  tips.insert(event.tips.begin(), event.tips.end());
}

}  // namespace

cudaError_t query_stream(Call& call, cudaStream_t stream) {
  const bool idle = call.outstanding(observed(call, call.stream(stream))).empty();
  return idle ? cudaSuccess : cudaErrorNotReady;
}

void synchronize_stream(Call& call, cudaStream_t stream) {
  call.wait_for(call.outstanding(observed(call, call.stream(stream))));
}

void record_event(Call& call, cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  Stream& target = call.stream(stream);
  Call::require(call.event(event).device == target.device, cudaErrorInvalidResourceHandle);
  if (flags == cudaEventRecordExternal) return call.capture(target, {nullptr, {}, nullptr, event});
  Call::require(flags == cudaEventRecordDefault, cudaErrorInvalidValue);
  const auto record = target.captured.capture ? nullptr : call.submit(target, nullptr);
  call.event(event).record = record;
  call.event(event).captured = target.captured;
}

void wait_event(Call& call, cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  Stream& waiter = call.stream(stream);
  const Event& awaited = call.event(event);
  if (flags == cudaEventWaitExternal) return call.capture(waiter, {nullptr, {}, event});
  Call::require(flags == cudaEventWaitDefault, cudaErrorInvalidValue);
  if (awaited.captured.capture) return join(call, waiter, awaited.captured);
  if (!awaited.record) return;
  call.refuse_if_captured(waiter.captured, cudaErrorStreamCaptureIsolation);
  call.submit(waiter, nullptr, awaited.record);
}

}  // namespace stand_in

using stand_in::api;
using stand_in::Call;
using stand_in::observed;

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
  return api(__func__, [&](Call& call) {
    call.refuse_if_captured(call.stream(stream).captured, cudaErrorStreamCaptureUnsupported);
    *id = call.stream(stream).id;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api(__func__, [&](Call& call) { return query_stream(call, stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api(__func__, [&](Call& call) { synchronize_stream(call, stream); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api(__func__, [&](Call& call) { wait_event(call, stream, event, flags); });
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
  return api(__func__, [&](Call& call) { record_event(call, event, stream, 0); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api(__func__, [&](Call& call) { record_event(call, event, stream, flags); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api(__func__, [&](Call& call) {
    const auto record = observed(call, call.event(event)).record;
    return !record || record->done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api(__func__,
             [&](Call& call) { call.wait_for({observed(call, call.event(event)).record}); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api("cudaEventElapsedTime", [&](Call& call) {  // a macro in some toolkits
    const stand_in::Event& from = call.event(start);
    const stand_in::Event& to = call.event(end);
    for (const auto* each : {&from, &to}) {
      call.refuse_if_captured(each->captured, cudaErrorCapturedEvent);
    }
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
