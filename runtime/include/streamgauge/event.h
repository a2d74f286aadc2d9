#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/stream.h>

#include <memory>

namespace streamgauge {

// A point in a stream. Copies of a handle are the same event. Many threads may query, synchronize
// and wait on it at once, but `record` needs it alone. It may be dropped while pending.
class Event {
 public:
  explicit Event(Device device, Timing timing = Timing::off, Waiting waiting = Waiting::spin)
      : event_{device.backend().make_event(device, timing, waiting)} {}

  // Captures the work submitted to the stream so far, in place of any earlier record. Does not
  // block. Throws Error (wrong_device) for another device's stream.
  void record(const Stream& stream) const {
    require_same_backend(device(), stream.device());
    event_->record(stream.interface());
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

// Device time from `start` to `stop`; negative if `stop` came first. Never blocks. Throws Error
// (not_timed, not_recorded, not_ready, wrong_device) unless both are complete, timed records of one
// device.
inline Duration elapsed(const Event& start, const Event& stop) {
  require_same_backend(start.device(), stop.device());
  return stop.interface().since(start.interface());
}

inline void Stream::wait(const Event& event) const {
  require_same_backend(device(), event.device());
  stream_->wait(event.interface());
}

}  // namespace streamgauge
