#include "checker/handles.h"

#include <fmt/format.h>

#include "checker/trial.h"

namespace streamgauge::check {

template <class Handle>
bool Named<Handle>::query() const {
  trial().step("query " + name());
  return raw().query();
}

template <class Handle>
void Named<Handle>::synchronize() const {
  trial().step("synchronize " + name());
  raw().synchronize();
}

template <class Handle>
void Named<Handle>::destroy() {
  trial().step("destroy " + name());
  handle_.reset();
}

template class Named<streamgauge::Stream>;
template class Named<streamgauge::Event>;

void Stream::mark(int value) const {
  trial().step(fmt::format("launch mark {} on {}", value, name()));
  trial().log().mark(raw(), value);
}

void Stream::spin(std::chrono::microseconds length) const {
  launch(fmt::format("{} us of work", length.count()),
         probe::Spin{std::chrono::nanoseconds{length}.count()});
}

void Stream::launch(const std::string& what, const probe::Work& work) const {
  trial().step(fmt::format("launch {} on {}", what, name()));
  raw().launch(work);
}

void Stream::enqueue(const std::string& what, Task function) const {
  trial().step(fmt::format("enqueue on {} a host function that {}", name(), what));
  raw().enqueue(std::move(function));
}

void Stream::wait(const Event& event) const {
  trial().step(fmt::format("make {} wait on {}", name(), event.name()));
  raw().wait(event.raw());
}

void Stream::wait(const Stream& other) const {
  trial().step(fmt::format("make {} wait on {}", name(), other.name()));
  raw().wait(other.raw());
}

void Event::record(const Stream& stream) const {
  trial().step(fmt::format("record {} on {}", name(), stream.name()));
  raw().record(stream.raw());
}

Duration elapsed(const Event& start, const Event& stop) {
  start.trial().step(fmt::format("ask for the time from {} to {}", start.name(), stop.name()));
  return streamgauge::elapsed(start.raw(), stop.raw());
}

Gate::Gate(const Stream& stream)
    : stream_{stream},
      trial_{stream.trial()},
      name_{trial_.announce_gate(stream)},
      gate_{stream.raw(), trial_.settings().patience} {}

Gate::~Gate() {
  if (gate_.timed_out()) trial_.note_gate_timeout();
}

void Gate::open() {
  trial_.step("open " + name_);
  gate_.open();
}

void Gate::await_entry() const {
  trial_.step(fmt::format("poll until {} is running {}", stream_.name(), name_));
  const bool entered = trial_.poll([&] {
    stream_.raw().query();  // CUDA may defer the work until the stream is queried.
    return gate_.entered();
  });
  trial_.expect(entered, "work starts when its stream is polled", "it never started");
}

}  // namespace streamgauge::check
