#pragma once

#include <memory>
#include <mutex>

#include "api.h"
#include "flusher.h"
#include "latest_event.h"
#include "user_event.h"

namespace opencl {

// An in-order queue. Thread-safe.
//
// OpenCL may not start a command until its queue is flushed, and another queue must not wait for it
// before then. But AMD's driver waits for the GPU after each flush, so flushing after every command
// would dominate the measurements. A queue is therefore flushed only when something depends on its
// progress.
class Stream {
 public:
  Stream(cl_context context, cl_device_id device);
  ~Stream() { flusher_->detach(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // The methods in this group do not flush.
  // Calls a clEnqueue function with the queue, these arguments, and an empty wait list.
  void enqueue(const char* call, auto function, auto... arguments) {
    const std::scoped_lock lock{mutex_};
    add(call, function, arguments..., 0, nullptr);
  }
  void launch(cl_kernel kernel);
  // Returns an event that completes when all work so far is done.
  Event mark();
  // The event must belong to this queue's context, and its own queue must have been flushed.
  void wait(cl_event event);
  const std::shared_ptr<Flusher>& flusher() const noexcept { return flusher_; }

  // Enqueues a marker directly followed by a wait, so the marker completes when the wait begins.
  Event mark_and_wait(const UserEvent& release);

  // The methods in this group flush.
  bool query();
  void synchronize();
  // Returns the event of the last command, or null if there was none. OpenCL cannot query a queue,
  // so this event represents it.
  Event last();
  // For callers that have already queued work and so must not fail. The next query reports the
  // error.
  void try_flush() noexcept;

 private:
  void add(const char* call, auto function, auto... arguments) {
    cl_event event = nullptr;
    check(function(queue_.get(), arguments..., &event), call);
    last_.reset(Event{event});
    flusher_->note_command();
  }

  const Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  const std::shared_ptr<Flusher> flusher_ = std::make_shared<Flusher>(queue_.get());
  std::mutex mutex_;  // ensures that `last_` belongs to the last command
  LatestEvent last_;
};

}  // namespace opencl
