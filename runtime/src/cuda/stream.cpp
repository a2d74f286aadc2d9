#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/cuda/hooks.h>
#include <streamgauge/cuda/stream.h>
#include <streamgauge/error.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "../core/closures.h"
#include "kernels.h"

namespace streamgauge::cuda {
namespace {

std::shared_ptr<TaskRunner> make_runner(int device) {
  return std::make_shared<TaskRunner>(Hooks::name,
                                      checked_index(Hooks::name, device, Hooks::device_count()));
}

}  // namespace

Stream::Stream(int device, cudaStream_t handle, std::shared_ptr<TaskRunner> runner) noexcept
    : handle_{handle}, device_{device}, runner_{std::move(runner)} {}

Stream::Stream(int device, StreamOptions options) : Stream{device, nullptr, make_runner(device)} {
  closures::destroy_finished();  // otherwise the closures of destroyed streams could accumulate
  const DeviceScope scope{device};
  const unsigned flags = options.blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  check(cudaStreamCreateWithPriority(&handle_, flags, options.priority),
        "cudaStreamCreateWithPriority");
  owned_ = true;
  id_ = query_id();
}

Stream Stream::default_stream(int device) {
  // All handles to a device's default stream share one runner, so any of them reports its failures.
  // The runners are never destroyed, because a handle may have static storage.
  static auto* const mutex = new std::mutex;
  static auto* const runners = new std::map<int, std::shared_ptr<TaskRunner>>;
  const std::scoped_lock lock{*mutex};
  auto& runner = (*runners)[device];
  if (!runner) runner = make_runner(device);
  return {device, cudaStreamLegacy, runner};
}

Stream Stream::borrow(int device, cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return default_stream(device);
  return {device, handle, make_runner(device)};
}

Stream::Stream(Stream&& other) noexcept
    : handle_{other.handle_},
      device_{other.device_},
      owned_{std::exchange(other.owned_, false)},
      id_{other.id_},
      runner_{std::move(other.runner_)} {}

Stream::~Stream() {
  if (owned_) forget(cudaStreamDestroy(handle_));
}

void Stream::synchronize() const {
  TaskRunner::refuse_inside("synchronize");
  check(call(cudaStreamSynchronize), "cudaStreamSynchronize");
  closures::destroy_finished(runner_.get());
  runner_->report();
}

void Stream::enqueue(Task&& function) const {
  TaskRunner::refuse_inside("enqueue");
  if (capturing()) {
    throw Error{Cause::misuse,
                "cannot capture a host function in a graph, which could run it after its closure "
                "is gone; use cudaLaunchHostFunc with data that you keep alive"};
  }
  closures::destroy_finished(runner_.get());
  const auto launch = [&](cudaStream_t s) {
    void* const packed = closures::pack(runner_, std::move(function));
    const auto status = cudaLaunchHostFunc(s, closures::run, packed);
    if (status != cudaSuccess) closures::discard(packed);
    return status;
  };
  check(call(launch), "cudaLaunchHostFunc");
}

void Stream::launch_kernel(const void* kernel, void* argument) const {
  const DeviceScope scope{device_};  // a launch fails unless its stream's device is current
  std::array arguments{argument};
  check(cudaLaunchKernel(kernel, dim3{1}, dim3{1}, arguments.data(), 0, handle_),
        "cudaLaunchKernel");
}

void Stream::launch(probe::Empty work) const { launch_kernel(kernels::empty(), &work); }

void Stream::launch(probe::Spin work) const { launch_kernel(kernels::spin(), &work); }

void Stream::launch(probe::Mark work) const { launch_kernel(kernels::mark(), &work); }

void Stream::launch(probe::Hold work) const {
  constexpr std::int64_t one_second = 1'000'000'000;
  if (Hooks::has_watchdog(device_)) work.deadline_ns = std::min(work.deadline_ns, one_second);
  launch_kernel(kernels::hold(), &work);
}

void Stream::launch(probe::Fill work) const {
  const DeviceScope scope{device_};
  check(cudaMemsetAsync(work.destination, work.value, work.bytes, handle_), "cudaMemsetAsync");
}

void Stream::launch(probe::Copy work) const {
  const DeviceScope scope{device_};
  check(cudaMemcpyAsync(work.destination, work.source, work.bytes, cudaMemcpyDefault, handle_),
        "cudaMemcpyAsync");
}

bool Stream::capturing() const {
  auto status = cudaStreamCaptureStatusNone;
  const auto result = call([&](cudaStream_t s) { return cudaStreamIsCapturing(s, &status); });
  // CUDA returns this for the default stream while a blocking stream is being captured. Any use of
  // the default stream would then affect that capture.
  if (result == cudaErrorStreamCaptureImplicit) {
    forget(result);
    return true;
  }
  check(result, "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

int Stream::priority() const {
  int priority = 0;
  check(call([&](cudaStream_t s) { return cudaStreamGetPriority(s, &priority); }),
        "cudaStreamGetPriority");
  return priority;
}

std::uint64_t Stream::id() const {
  if (id_) return *id_;
  if (capturing()) {
    throw Error{Cause::misuse,
                "asking for this stream's id now would invalidate a graph capture; ask before the "
                "capture begins"};
  }
  return query_id();
}

std::uint64_t Stream::query_id() const {
  unsigned long long id = 0;
  check(call([&](cudaStream_t s) { return cudaStreamGetId(s, &id); }), "cudaStreamGetId");
  return id;
}

}  // namespace streamgauge::cuda
