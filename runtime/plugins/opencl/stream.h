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
// A command need not start until its queue is flushed, and no other queue may wait for it before
// then. But AMD's driver waits for the GPU after each flush, so a flush after every command would
// be most of what the cases measure. A queue is flushed only when something depends on its
// progress.
class Stream {
 public:
  Stream(cl_context context, cl_device_id device);
  ~Stream() { flusher_->detach(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // These do not flush.
  // Calls one of the clEnqueue functions, with the queue before these arguments and an empty wait
  // list after them.
  void enqueue(const char* call, auto function, auto... arguments) {
    const std::scoped_lock lock{mutex_};
    add(call, function, arguments..., 0, nullptr);
  }
  void launch(cl_kernel kernel);
  // An event that completes with all the work so far.
  Event mark();
  // The event must be of this queue's context, and its own queue must have been flushed.
  void wait(cl_event event);
  const std::shared_ptr<Flusher>& flusher() const noexcept { return flusher_; }

  // These flush.
  // A mark and a wait with nothing in between, so the mark completes as the waiting begins.
  Event mark_and_wait(const UserEvent& release);
  bool query();
  void synchronize();
  // OpenCL cannot query a queue, so this stands for it. None if there never was a command.
  Event last();
  // For a caller that has queued work and so must not fail. The next query reports a failure.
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
  std::mutex mutex_;  // so that `last_` is the last
  Latest last_;
};

}  // namespace opencl
