// Support for rules that call CUDA directly. Such a rule must set `.only_on = on_cuda`.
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

// Returns text such as "cudaErrorNotReady (600)".
inline std::string describe(cudaError_t status) {
  return std::string{cudaGetErrorName(status)} + " (" + std::to_string(status) + ')';
}

// The status of a CUDA call. Creating one clears the thread's last error.
class CallStatus {
 public:
  explicit CallStatus(cudaError_t status) : status_{status} { cuda::forget(status); }

  // Expects success. Skips the rule if this platform does not support the call.
  void succeeds() const {
    if (status_ == cudaErrorNotSupported) Trial::skip("CUDA returns " + text());
    is(cudaSuccess);
  }
  void is(cudaError_t expected) const {
    Trial::expect(status_ == expected, describe(expected), text());
  }
  // Expects any error and returns its name, because CUDA's manual seldom specifies the error code.
  std::string fails() const {
    Trial::expect(status_ != cudaSuccess, "the call fails", "it succeeded");
    return text();
  }
  std::string text() const { return describe(status_); }

 private:
  cudaError_t status_;
};

// Makes a CUDA call as a step of the trial `t`.
#define STREAMGAUGE_CALL(call) (t.step(#call), CallStatus{call})

inline OwnedEvent make_event(const Trial& t, unsigned flags) {
  cudaEvent_t event = nullptr;
  STREAMGAUGE_CALL(cudaEventCreateWithFlags(&event, flags)).succeeds();
  return OwnedEvent{event};
}

}  // namespace streamgauge::check
