// Rules about the current stream and its guard, which streamgauge adds to CUDA's model.
#include <stdexcept>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

void expect_current(const Stream& stream) {
  Trial::expect(current_stream(stream.raw().device()) == stream.raw(),
                stream.name() + " is current", "another stream is");
}

void expect_current(Device device) {
  Trial::expect(current_device() == device, device.name() + " is current",
                current_device().name() + " is");
}

StreamGuard guard(const Stream& stream) {
  stream.trial().step("enter a guard for " + stream.name());
  return StreamGuard{stream.raw()};
}

STREAMGAUGE_RULE("current.per-thread",
                 "Each thread has its own current stream, and starts on the default one.",
                 .subject = Subject::runtime) {
  const auto [a, b] = t.streams<2>();
  const auto outer = guard(a);
  t.on_another_thread([&] {
    expect_current(t.default_stream());
    t.step("make B current");
    set_current_stream(b.raw());
  });
  expect_current(a);
}

STREAMGAUGE_RULE("current.per-device",
                 "Setting one device's current stream does not change the current device or "
                 "another device's current stream.",
                 .subject = Subject::runtime) {
  const auto a = t.stream(t.other_device());
  t.on_another_thread([&] {
    t.step("make A current");
    set_current_stream(a.raw());
    expect_current(a);
    expect_current(t.default_stream());
    expect_current(t.device());
  });
}

STREAMGAUGE_RULE("guard.restore", "Each nested guard restores the previous stream.",
                 .subject = Subject::runtime) {
  const auto [a, b] = t.streams<2>();
  {
    const auto outer = guard(a);
    {
      const auto inner = guard(b);
      expect_current(b);
    }
    expect_current(a);
  }
  expect_current(t.default_stream());
}

STREAMGAUGE_RULE("guard.unwind", "A guard restores the stream when an exception leaves its scope.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  try {
    const auto inner = guard(a);
    throw std::range_error{"leaves the scope"};
  } catch (const std::range_error&) {
    expect_current(t.default_stream());
  }
}

STREAMGAUGE_RULE("guard.devices",
                 "A guard switches to its stream's device, and restores both devices afterwards.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  const auto b = t.stream(t.other_device());
  const auto outer = guard(a);
  {
    const auto inner = guard(b);
    expect_current(t.other_device());
    expect_current(b);
  }
  expect_current(t.device());
  expect_current(a);
  expect_current(t.default_stream(t.other_device()));
}

STREAMGAUGE_RULE("guard.no-order", "Switching streams does not order their work.",
                 .subject = Subject::runtime) {
  const auto [a, b] = t.streams<2>();
  const auto outer = guard(a);
  const Gate gate{a};
  const auto inner = guard(b);
  t.log().mark(current_stream(), 1);
  t.expect_overtakes(b);
  t.expect_marks({1});
}

}  // namespace
}  // namespace streamgauge::check
