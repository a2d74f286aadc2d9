// For rules that call CUDA itself. They take `.only_on = on_cuda`.
#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/adapter.h>
#include <streamgauge/cuda/hooks.h>

#include <memory>
#include <string>
#include <string_view>

#include "checker/trial.h"

namespace streamgauge::check {

constexpr std::string_view on_cuda = cuda::Hooks::name;

inline cudaStream_t native(const Stream& stream) {
  return concrete<cuda::Hooks>(stream.raw()).native_handle();
}

inline cudaEvent_t native(const Event& event) {
  return concrete<cuda::Hooks>(event.raw()).native_handle();
}

struct DestroyEvent {
  void operator()(cudaEvent_t event) const noexcept { cuda::forget(cudaEventDestroy(event)); }
};
using OwnedEvent = std::unique_ptr<CUevent_st, DestroyEvent>;

// Such as "cudaErrorNotReady (600)".
inline std::string describe(cudaError_t status) {
  return std::string{cudaGetErrorName(status)} + " (" + std::to_string(status) + ')';
}

// The outcome of a CUDA call, which no longer counts as the thread's last error.
class Answer {
 public:
  explicit Answer(cudaError_t status) : status_{status} { cuda::forget(status); }

  // Skips the rule if this platform lacks the call.
  void succeeds() const {
    if (status_ == cudaErrorNotSupported) Trial::skip("CUDA answers " + text());
    is(cudaSuccess);
  }
  void is(cudaError_t expected) const {
    Trial::expect(status_ == expected, describe(expected), text());
  }
  // Returns the code's name: NVIDIA seldom says which code a refusal has.
  std::string fails() const {
    Trial::expect(status_ != cudaSuccess, "the call is refused", "it succeeded");
    return text();
  }
  std::string text() const { return describe(status_); }

 private:
  cudaError_t status_;
};

// Makes a CUDA call as a step of the trial `t`.
#define STREAMGAUGE_CALL(call) (t.step(#call), Answer{call})

inline OwnedEvent make_event(const Trial& t, unsigned flags) {
  cudaEvent_t event = nullptr;
  STREAMGAUGE_CALL(cudaEventCreateWithFlags(&event, flags)).succeeds();
  return OwnedEvent{event};
}

}  // namespace streamgauge::check
