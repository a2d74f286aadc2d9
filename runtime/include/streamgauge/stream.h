#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/submission_hook.h>
#include <streamgauge/task.h>

#include <cstdint>
#include <memory>
#include <utility>

namespace streamgauge {

class Event;

// An in-order queue of work on any back end. Copies of a handle refer to the same stream. Every
// method is thread-safe, and throws Error if the back end fails. Submitting work does not wait for
// the device unless the launch queue is full. Destroying the last handle does not block, and
// pending work still runs.
class Stream {
 public:
  explicit Stream(Device device, StreamOptions options = {})
      : Stream{device.backend().make_stream(device, options)} {}
  explicit Stream(std::shared_ptr<StreamInterface> stream) noexcept : stream_{std::move(stream)} {}

  // Whether all work submitted so far is done. Never blocks. Throws Error if work has failed.
  bool query() const { return stream_->query(); }
  // Blocks until all work submitted so far is done. Throws Error if work has failed.
  void synchronize() const { stream_->synchronize(); }

  // Makes later work wait until the event's current record is complete. Recording the event again
  // does not affect this wait. Does not block the host. The event may belong to another device of
  // the same back end.
  void wait(const Event& event) const;
  // Makes later work wait for all work submitted to `other` so far. Does not block the host.
  void wait(const Stream& other) const {
    require_same_backend(device(), other.device());
    SubmissionHook::any() ? wait_through_event(other) : stream_->wait(*other.stream_);
  }

  // Runs a host function in stream order. The function must not call the runtime, and the
  // destructor of its closure must not synchronize. If the function throws, the next query or
  // synchronize of this stream or its device reports the exception once. Later work still runs.
  void enqueue(Task function) const {
    if (!function) throw_empty_task();
    submit([&] { stream_->enqueue(std::move(function)); });
  }
  void launch(const probe::Work& work = probe::Empty{}) const {
    submit([&] { stream_->launch(work); });
  }

  Device device() const noexcept { return stream_->device; }
  int priority() const { return stream_->priority(); }
  // Unlike a native handle, an id is never reused within the process.
  std::uint64_t id() const { return stream_->id(); }
  // The cudaStream_t on CUDA; opaque elsewhere.
  void* native_handle() const noexcept { return stream_->native_handle; }
  StreamInterface& interface() const noexcept { return *stream_; }

  bool operator==(const Stream& other) const noexcept {
    return device() == other.device() && native_handle() == other.native_handle();
  }

 private:
  [[noreturn]] static void throw_empty_task();
  void wait_through_event(const Stream& other) const;

  template <class Call>
  void submit(Call call) const {
    if (!SubmissionHook::any()) [[likely]] {
      return call();
    }
    SubmissionHook::report(Submission::Kind::before_work, *this);
    call();
    SubmissionHook::report(Submission::Kind::after_work, *this);
  }

  std::shared_ptr<StreamInterface> stream_;
};

// Returns the device's default stream, which all threads share. On CUDA it is the legacy default
// stream.
inline Stream default_stream(Device device = current_device()) {
  return Stream{device.backend().default_stream(device)};
}

// Each thread has a current stream for each device. Initially it is the default stream.
Stream current_stream(Device device = current_device());
// Changes the current stream of the stream's device, but not the current device.
void set_current_stream(const Stream& stream);

}  // namespace streamgauge
