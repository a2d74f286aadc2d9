#include <streamgauge/host/event.h>
#include <streamgauge/host/hooks.h>

#include <utility>

namespace streamgauge::host {

Event::Event(int device, Timing timing, Waiting waiting)
    : device_{checked_index(Hooks::name, device, Hooks::device_count())},
      timing_{timing},
      waiting_{waiting} {}

void Event::stamp(const Stream& stream) {
  auto time = std::make_shared<std::chrono::steady_clock::time_point>();
  stream.enqueue([time] { *time = std::chrono::steady_clock::now(); });
  time_ = std::move(time);
}

}  // namespace streamgauge::host
