#include "stream.h"

namespace opencl {

// Profiling is a property of the queue. It is always on, because a timed event may be recorded on
// any stream.
Stream::Stream(cl_context context, cl_device_id device)
    : queue_{create<Owned<cl_command_queue, clReleaseCommandQueue>>(
          "clCreateCommandQueue", clCreateCommandQueue, context, device,
          CL_QUEUE_PROFILING_ENABLE)} {}

void Stream::launch(cl_kernel kernel) {
  constexpr size_t one = 1;
  enqueue("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, kernel, 1, nullptr, &one, &one);
}

Event Stream::mark() {
  const std::scoped_lock lock{mutex_};
  add("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList, 0, nullptr);
  return share(last_.get());
}

void Stream::wait(cl_event event) {
  const std::scoped_lock lock{mutex_};
  add("clEnqueueBarrierWithWaitList", clEnqueueBarrierWithWaitList, 1, &event);
}

Event Stream::mark_and_wait(const UserEvent& release) {
  const std::scoped_lock lock{mutex_};
  add("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList, 0, nullptr);
  Event marker = share(last_.get());
  cl_event event = release.get();
  add("clEnqueueBarrierWithWaitList", clEnqueueBarrierWithWaitList, 1, &event);
  return marker;
}

bool Stream::query() {
  const std::scoped_lock lock{mutex_};
  flusher_->flush();
  return last_.query();
}

void Stream::synchronize() {
  check(clFinish(queue_.get()), "clFinish");
  if (!last_.was_found_complete()) query();  // clFinish may not report a failed command
}

Event Stream::last() {
  const std::scoped_lock lock{mutex_};
  flusher_->flush();
  return share(last_.get());
}

void Stream::try_flush() noexcept {
  try {
    flusher_->flush();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the next flush retries
  }
}

}  // namespace opencl
