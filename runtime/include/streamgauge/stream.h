#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <cstdint>
#include <memory>
#include <utility>

namespace streamgauge {

class Event;

// An in-order queue of work on any back end. Copies of a handle are the same stream, and every
// member is thread-safe. Dropping the last handle does not block, and pending work still runs.
class Stream {
 public:
  explicit Stream(Device device, StreamOptions options = {})
      : Stream{device.backend().make_stream(device, options)} {}
  explicit Stream(std::shared_ptr<StreamInterface> stream) noexcept : stream_{std::move(stream)} {}

  // Whether all work submitted so far is done. Never blocks. Throws Error if work has failed.
  bool query() const { return stream_->query(); }
  // Blocks until all work submitted so far is done. Throws Error if work has failed.
  void synchronize() const { stream_->synchronize(); }

  // Holds back later work until the event's present record is complete, whatever is recorded
  // afterwards. Does not block the host. The event may be another device's, of the same back end.
  void wait(const Event& event) const;
  // Holds back later work until all that `other` has been given so far is done.
  void wait(const Stream& other) const {
    require_same_backend(device(), other.device());
    stream_->wait(*other.stream_);
  }

  // Runs a host function in stream order. It may not call the runtime, and its closure's destructor
  // may not synchronize. If it throws, the next query or synchronize of this stream or its device
  // reports that once, and later work still runs.
  void enqueue(Task function) const {
    if (!function) throw_empty_task();
    stream_->enqueue(std::move(function));
  }
  void launch(const probe::Work& work = probe::Empty{}) const { stream_->launch(work); }

  Device device() const noexcept { return stream_->device; }
  int priority() const { return stream_->priority(); }
  // Never reused within the process, unlike a native handle.
  std::uint64_t id() const { return stream_->id(); }
  // The cudaStream_t on CUDA; opaque elsewhere.
  void* native_handle() const noexcept { return stream_->native_handle; }
  StreamInterface& interface() const noexcept { return *stream_; }

  bool operator==(const Stream& other) const noexcept {
    return device() == other.device() && native_handle() == other.native_handle();
  }

 private:
  [[noreturn]] static void throw_empty_task();

  std::shared_ptr<StreamInterface> stream_;
};

// One per device, shared by all threads. On CUDA it is the legacy default stream.
inline Stream default_stream(Device device = current_device()) {
  return Stream{device.backend().default_stream(device)};
}

// Per thread and per device. A thread starts on the default streams.
Stream current_stream(Device device = current_device());
// Changes the current stream of the stream's device, but not the current device.
void set_current_stream(const Stream& stream);

}  // namespace streamgauge
