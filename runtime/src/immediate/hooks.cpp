#include <streamgauge/immediate/hooks.h>

namespace streamgauge::immediate {
namespace {

int checked(int device) { return checked_index(Hooks::name, device, Hooks::device_count()); }

}  // namespace

Stream::Stream(int device, StreamOptions /*options*/) : state_{std::make_shared<State>()} {
  state_->id = next_stream_id();
  state_->runner = std::make_shared<TaskRunner>(Hooks::name, checked(device));
}

Stream Stream::default_stream(int device) {
  checked(device);
  static const auto* const stream = new Stream{0};  // never destroyed: statics may still use it
  return *stream;
}

Event::Event(int device, Timing timing, Waiting /*waiting*/) : timing_{timing} { checked(device); }

void Hooks::synchronize(int index) { TaskRunner::report(name, index); }

}  // namespace streamgauge::immediate
