// Rules about streams and events on two devices.
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

std::string code_of(const Error& error) {
  return error.native_code() == 0 ? ""
                                  : "refused with error " + std::to_string(error.native_code());
}

STREAMGAUGE_RULE("xdev.record", "An event cannot be recorded on another device's stream.") {
  const auto a = t.stream(t.other_device());
  const auto e = t.event();
  t.remark(code_of(t.expect_error(Cause::wrong_device, [&] { e.record(a); })));
}

STREAMGAUGE_RULE("xdev.wait", "A stream can wait on another device's event.") {
  const auto a = t.stream(t.other_device());
  const auto b = t.stream();
  const auto e = t.event(t.other_device());
  Gate gate{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  b.mark(2);
  t.expect_nothing_ran();
  gate.open();
  b.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("xdev.query",
                 "An event can be queried and synchronized while another device is current.") {
  const auto a = t.stream();
  const auto e = t.event();
  const Device other = t.other_device();
  const DeviceGuard guard{other};
  Gate gate{a};
  a.mark(1);
  e.record(a);
  t.expect_pending(e);
  t.expect_blocks(gate, {1}, [&] {
    set_current_device(other);
    e.synchronize();
  });
  t.expect_done(e);
}

STREAMGAUGE_RULE("xdev.sync", "A stream can be synchronized while another device is current.") {
  const auto a = t.stream(t.other_device());
  Gate gate{a};
  a.mark(1);
  t.expect_blocks(gate, {1}, [&] { a.synchronize(); });
}

STREAMGAUGE_RULE("xdev.elapsed", "The elapsed time between events on two devices is an error.") {
  const auto e = t.event(Timing::on);
  const auto f = t.event(t.other_device(), Timing::on);
  e.record(t.stream());
  f.record(t.stream(t.other_device()));
  e.synchronize();
  f.synchronize();
  t.remark(code_of(t.expect_error([&] { elapsed(e, f); })));
}

STREAMGAUGE_RULE("xdev.default", "The default streams of two devices do not wait for each other.") {
  const auto here = t.default_stream();
  const auto there = t.default_stream(t.other_device());
  const Gate gate{there};
  here.mark(1);
  t.expect_overtakes(here);
  t.expect_pending(there);
}

STREAMGAUGE_RULE("xdev.sync-scope", "Synchronizing one device does not wait for another.") {
  const auto a = t.stream(t.other_device());
  Gate gate{a};
  t.synchronize_device();
  gate.open();
}

STREAMGAUGE_RULE("xdev.current", "Each thread has its own current device.") {
  const Device other = t.other_device();
  t.on_another_thread([&] {
    t.step("make " + other.name() + " current");
    set_current_device(other);
    t.expect(current_device() == other, "it is current", current_device().name() + " is");
  });
  t.expect(current_device() == t.device(), t.device().name() + " is still current",
           current_device().name() + " is");
}

}  // namespace
}  // namespace streamgauge::check
