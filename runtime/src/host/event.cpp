#include <streamgauge/host/event.h>
#include <streamgauge/host/hooks.h>

#include <memory>

namespace streamgauge::host {

Event::Event(int device, Timing timing, Waiting waiting)
    : device_{checked_index(Hooks::name, device, Hooks::device_count())},
      timing_{timing},
      waiting_{waiting} {}

void Event::record_slow(const Stream& stream) {
  if (stream.device() != device_) throw_foreign_record(device_, stream.device());
  if (timing_ == Timing::on) {
    // The timestamp is reused unless a pending record or a copy of this event still refers to it.
    if (time_.use_count() != 1 || !query()) {
      time_ = std::make_shared<std::chrono::steady_clock::time_point>();
    }
    stream.enqueue([time = time_] { *time = std::chrono::steady_clock::now(); });
  }
  if (timeline_ != stream.timeline_) timeline_ = stream.timeline_;
  count_ = timeline_->submitted();
}

}  // namespace streamgauge::host
