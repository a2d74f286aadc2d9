#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/cuda/status.h>
#include <streamgauge/cuda/stream.h>
#include <streamgauge/options.h>

#include <chrono>

namespace streamgauge::cuda {

// A cudaEvent_t with the contract of streamgauge::Event. Every method calls CUDA first. The state
// in this class is only used to explain an error.
class Event {
 public:
  explicit Event(int device, Timing timing = Timing::off, Waiting waiting = Waiting::spin);
  ~Event() { forget(cudaEventDestroy(handle_)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(const Stream& stream) {
    const auto status = stream.call([&](cudaStream_t s) { return cudaEventRecord(handle_, s); });
    if (status != cudaSuccess) [[unlikely]] {
      explain_record(status, stream);
    }
    recorded_ = true;
  }

  bool query() const { return is_done(cudaEventQuery(handle_), "cudaEventQuery"); }
  void synchronize() const {
    TaskRunner::refuse_inside("synchronize");
    check(cudaEventSynchronize(handle_), "cudaEventSynchronize");
  }

  Duration since(const Event& start) const {
    float milliseconds = 0;
    const auto status = cudaEventElapsedTime(&milliseconds, start.handle_, handle_);
    if (status != cudaSuccess) [[unlikely]] {
      explain_elapsed(status, start);
    }
    return std::chrono::duration<double, std::milli>{milliseconds};
  }

  cudaEvent_t native_handle() const noexcept { return handle_; }

 private:
  [[noreturn]] void explain_record(cudaError_t status, const Stream& stream) const;
  [[noreturn]] void explain_elapsed(cudaError_t status, const Event& start) const;

  cudaEvent_t handle_ = nullptr;
  int device_;
  Timing timing_;
  bool recorded_ = false;
};

// Stream::wait(Stream) takes its event from a per-device pool that lives until the process ends.
// This function empties the pools. Call it before cudaDeviceReset, which would leave invalid events
// in them. Thread-safe.
void clear_event_pools() noexcept;

inline void Stream::wait(const Event& event) const {
  check(call([&](cudaStream_t s) { return cudaStreamWaitEvent(s, event.native_handle(), 0); }),
        "cudaStreamWaitEvent");
}

}  // namespace streamgauge::cuda
