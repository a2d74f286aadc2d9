#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <memory>

namespace streamgauge {

// A point in a stream. Copies of a handle refer to the same event. Many threads may query it,
// synchronize it and wait on it at once, but `record` needs exclusive access. You may destroy an
// event while it is pending.
class Event {
 public:
  explicit Event(Device device, Timing timing = Timing::off, Waiting waiting = Waiting::spin)
      : event_{device.backend().make_event(device, timing, waiting)} {}

  // Captures the work submitted to the stream so far, and replaces any earlier record. Does not
  // block. Throws Error (wrong_device) for a stream of another device.
  void record(const Stream& stream) const {
    require_same_backend(device(), stream.device());
    event_->record(stream.interface());
    SubmissionHook::report(Submission::Kind::after_record, stream, this);
  }
  // Whether the captured work is done; true if nothing was ever recorded. Never blocks.
  bool query() const { return event_->query(); }
  // Blocks until the captured work is done.
  void synchronize() const { event_->synchronize(); }

  Device device() const noexcept { return event_->device; }
  EventInterface& interface() const noexcept { return *event_; }

  bool operator==(const Event&) const = default;

 private:
  std::shared_ptr<EventInterface> event_;
};

// Returns the device time from `start` to `stop`, which is negative if `stop` came first. Never
// blocks. Throws Error (not_timed, not_recorded, not_ready, wrong_device) unless both events are
// timed, recorded and complete, and belong to the same device.
inline Duration elapsed(const Event& start, const Event& stop) {
  require_same_backend(start.device(), stop.device());
  return stop.interface().since(start.interface());
}

inline void Stream::wait(const Event& event) const {
  require_same_backend(device(), event.device());
  SubmissionHook::report(Submission::Kind::before_wait, *this, &event);
  stream_->wait(event.interface());
}

}  // namespace streamgauge
