#pragma once

#include <cuda_runtime_api.h>
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/cuda/device_scope.h>
#include <streamgauge/cuda/status.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace streamgauge::cuda {

class Event;

// A cudaStream_t with the contract of streamgauge::Stream. On a stream created by this class, a
// query, a wait for an event and a record each make exactly one CUDA call.
class Stream {
 public:
  explicit Stream(int device, StreamOptions options = {});
  static Stream default_stream(int device);
  // Wraps another library's stream without owning it. That stream must outlive this object.
  static Stream borrow(int device, cudaStream_t handle);

  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&&) = delete;
  ~Stream();

  bool query() const {
    const bool done = is_done(call(cudaStreamQuery), "cudaStreamQuery");
    runner_->report();
    return done;
  }
  void synchronize() const;

  void wait(const Event& event) const;
  void wait(const Stream& other) const;

  // A destructor cannot call CUDA inside CUDA's callback, so the closure is destroyed later: by
  // this stream's next enqueue or synchronize, by a device synchronize, or when any stream is
  // created. Throws Error (misuse) while the stream is being captured.
  void enqueue(Task&& function) const;

  void launch(probe::Empty work) const;
  void launch(probe::Spin work) const;
  void launch(probe::Fill work) const;
  void launch(probe::Copy work) const;
  void launch(probe::Hold work) const;
  void launch(probe::Mark work) const;

  int device() const noexcept { return device_; }
  // Whether work submitted to the stream is being captured into a graph instead of run.
  bool capturing() const;
  bool is_per_thread() const noexcept { return handle_ == cudaStreamPerThread; }
  int priority() const;
  // Asking CUDA for the id of a stream invalidates its capture, so a stream created by this class
  // stores its id. Any other stream throws Error (misuse) while it is being captured.
  std::uint64_t id() const;
  cudaStream_t native_handle() const noexcept { return handle_; }

 private:
  friend class Event;

  Stream(int device, cudaStream_t handle, std::shared_ptr<TaskRunner> runner) noexcept;

  // Calls `api(handle)`. CUDA's special handles refer to a stream of the current device, so for
  // those it switches to this stream's device first.
  template <class Api>
  cudaError_t call(Api api) const {
    if (handle_ != cudaStreamLegacy && handle_ != cudaStreamPerThread) return api(handle_);
    const DeviceScope scope{device_};
    return api(handle_);
  }
  void launch_kernel(const void* kernel, void* argument) const;
  std::uint64_t query_id() const;

  cudaStream_t handle_;
  int device_;
  bool owned_ = false;
  std::optional<std::uint64_t> id_;
  std::shared_ptr<TaskRunner> runner_;
};

}  // namespace streamgauge::cuda
