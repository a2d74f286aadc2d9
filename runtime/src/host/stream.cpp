#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/host/hooks.h>
#include <streamgauge/host/stream.h>

#include <array>
#include <mutex>

namespace streamgauge::host {

Stream::Stream(int device, StreamOptions options)
    : Stream{Timeline::start(device, options.priority), /*owned=*/true} {}

Stream Stream::default_stream(int device) {
  struct Defaults {
    std::mutex mutex;
    std::array<std::shared_ptr<Timeline>, Hooks::device_count()> timelines;
  };
  static auto* const defaults = new Defaults;  // never destroyed: other statics may still use it

  const std::scoped_lock lock{defaults->mutex};
  auto& timeline = defaults->timelines[checked_index(Hooks::name, device, Hooks::device_count())];
  if (!timeline) timeline = Timeline::start(device, 0);
  return {timeline, /*owned=*/false};
}

}  // namespace streamgauge::host
