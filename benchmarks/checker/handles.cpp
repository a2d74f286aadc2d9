// The streams, events and gates of a rule.
#include <fmt/format.h>
#include <streamgauge/check.h>

#include "checker/trial.h"

namespace streamgauge::check {

namespace {

// The supervisor gets an error at once, because unwinding it may hang.
template <class Call>
auto perform(const Trial& trial, const std::string& step, Call call) {
  trial.step(step);
  try {
    return call();
  } catch (const Error& error) {
    supervisor->send({Message::Kind::error, mismatch("no error", error.what())});
    throw;
  }
}

std::string announce_gate(const Stream& stream) {
  Trial& trial = stream.trial();
  trial.need(Capability::gates);
  auto name = fmt::format("gate {}", ++trial.state().gates);
  trial.step(fmt::format("close {} on {}", name, stream.name()));
  return name;
}

}  // namespace

template <class Handle>
Named<Handle>::Named(Trial& trial, std::string name, Handle handle)
    : trial_{&trial},
      name_{std::move(name)},
      handle_{new Handle{std::move(handle)}, [step = "destroy " + name_](const Handle* last) {
                Trial::cleanup(step);
                delete last;
              }} {}

template <class Handle>
bool Named<Handle>::query() const {
  return perform(trial(), "query " + name(), [&] { return raw().query(); });
}

template <class Handle>
void Named<Handle>::synchronize() const {
  perform(trial(), "synchronize " + name(),
          [&] { trial().state().wait_for_work([&] { raw().synchronize(); }); });
}

template <class Handle>
void Named<Handle>::destroy() {
  trial().step("destroy " + name());
  handle_.reset();
}

template class Named<streamgauge::Stream>;
template class Named<streamgauge::Event>;

void Stream::mark(int value) const {
  perform(trial(), fmt::format("launch mark {} on {}", value, name()),
          [&] { trial().log().mark(raw(), value); });
}

void Stream::spin(std::chrono::microseconds length) const {
  launch(fmt::format("{} us of work", length.count()),
         probe::Spin{std::chrono::nanoseconds{length}.count()});
}

void Stream::launch(const std::string& what, const probe::Work& work) const {
  perform(trial(), fmt::format("launch {} on {}", what, name()), [&] { raw().launch(work); });
}

void Stream::enqueue(const std::string& what, Task function) const {
  perform(trial(), fmt::format("enqueue on {} a host function that {}", name(), what),
          [&] { raw().enqueue(std::move(function)); });
}

void Stream::wait(const Event& event) const {
  perform(trial(), fmt::format("make {} wait on {}", name(), event.name()),
          [&] { raw().wait(event.raw()); });
}

void Stream::wait(const Stream& other) const {
  perform(trial(),
          fmt::format("make {} wait on a temporary event recorded on {}", name(), other.name()),
          [&] { raw().wait(other.raw()); });
}

void Event::record(const Stream& stream) const {
  perform(trial(), fmt::format("record {} on {}", name(), stream.name()),
          [&] { raw().record(stream.raw()); });
}

Duration elapsed(const Event& start, const Event& stop) {
  return perform(start.trial(),
                 fmt::format("ask for the time from {} to {}", start.name(), stop.name()),
                 [&] { return streamgauge::elapsed(start.raw(), stop.raw()); });
}

Gate::Gate(const Stream& stream)
    : stream_{stream},
      trial_{stream.trial()},
      name_{announce_gate(stream)},
      gate_{stream.raw(), settings_of(trial_).patience} {}

Gate::~Gate() {
  Trial::cleanup("open " + name_);
  if (gate_.timed_out()) trial_.state().gate_timed_out = true;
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
