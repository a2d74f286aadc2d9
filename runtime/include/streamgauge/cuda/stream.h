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

// A cudaStream_t, with the contract of streamgauge::Stream. On a created stream, query, wait and
// record are one CUDA call each.
class Stream {
 public:
  explicit Stream(int device, StreamOptions options = {});
  static Stream default_stream(int device);
  // Another library's stream on that device. It must outlive this object, which won't destroy it.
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

  // The closure is never destroyed in CUDA's callback, where its destructor could not call CUDA,
  // but by this stream's next enqueue or synchronize, a device synchronize or a stream's creation.
  // Throws Error (misuse) while the stream is being captured.
  void enqueue(Task&& function) const;

  void launch(probe::Empty work) const;
  void launch(probe::Spin work) const;
  void launch(probe::Fill work) const;
  void launch(probe::Copy work) const;
  void launch(probe::Hold work) const;
  void launch(probe::Mark work) const;

  int device() const noexcept { return device_; }
  // Whether work given to the stream goes into a graph, and does not run.
  bool capturing() const;
  bool is_per_thread() const noexcept { return handle_ == cudaStreamPerThread; }
  int priority() const;
  // CUDA invalidates a capture in which it is asked for this. A stream that was created here knows
  // its id. Any other throws Error (misuse) while it is being captured.
  std::uint64_t id() const;
  cudaStream_t native_handle() const noexcept { return handle_; }

 private:
  friend class Event;

  Stream(int device, cudaStream_t handle, std::shared_ptr<TaskRunner> runner) noexcept;

  // Calls `api(handle)`. CUDA's special handles mean a stream of whichever device is current.
  template <class Api>
  cudaError_t call(Api api) const {
    if (handle_ != cudaStreamLegacy && handle_ != cudaStreamPerThread) return api(handle_);
    const DeviceScope scope{device_};
    return api(handle_);
  }
  void launch_kernel(const void* kernel, void* argument) const;
  std::uint64_t ask_for_id() const;

  cudaStream_t handle_;
  int device_;
  bool owned_ = false;
  std::optional<std::uint64_t> id_;
  std::shared_ptr<TaskRunner> runner_;
};

}  // namespace streamgauge::cuda
