// Rules about which record a wait refers to and which work it blocks.
#include "checker/trial.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("wait.orders", "A wait blocks later work until the captured work is done.") {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  b.mark(2);
  f.record(b);
  t.expect_pending(f);
  t.expect_nothing_ran();
  gate.open();
  f.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("wait.async", "A wait on a pending event does not block the host.") {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  Gate gate{a};
  e.record(a);
  b.wait(e);
  gate.open();
}

STREAMGAUGE_RULE("wait.complete", "A wait on a complete event does not block any work.") {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  a.mark(1);
  e.record(a);
  e.synchronize();
  b.wait(e);
  b.mark(2);
  t.expect_completes(b);
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE(
    "fresh.wait",
    "A wait on an event that was never recorded does nothing, even if it is recorded later.") {
  const auto a = t.stream();
  const auto e = t.event();
  Gate gate{a};
  a.wait(e);
  e.record(a);  // A wait that used this record would wait for itself.
  gate.open();
  t.expect_completes(a);
}

STREAMGAUGE_RULE(
    "wait.snapshot",
    "A wait uses the event's latest record at the time of the call, not a later one.") {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>();
  e.record(a);
  e.synchronize();
  Gate gate{b};
  b.wait(e);
  f.record(b);
  a.wait(f);
  e.record(a);  // A wait that used this record would form a cycle.
  gate.open();
  t.expect_completes(b);
  t.expect_completes(a);
}

STREAMGAUGE_RULE("wait.snapshot-pending",
                 "A wait is not released by a later record that completes first.") {
  const auto [a, b, c] = t.streams<3>();
  const auto e = t.event();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  b.mark(2);
  e.record(c);
  t.expect_nothing_ran();
  gate.open();
  b.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("wait.future-only", "A wait does not block work that was submitted before it.") {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>();
  const Gate held{a};
  e.record(a);
  Gate queued{b};
  b.mark(1);
  f.record(b);
  b.wait(e);
  queued.open();
  t.expect_overtakes(f);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("wait.captured-only", "A wait ignores the other stream's work after the record.") {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  Gate first{a};
  e.record(a);
  const Gate second{a};
  b.wait(e);
  b.mark(1);
  first.open();
  t.expect_overtakes(b);
}

STREAMGAUGE_RULE("wait.transitive", "Order is transitive through a stream that only waits.") {
  const auto [a, b, c] = t.streams<3>();
  const auto [e, f] = t.events<2>();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  f.record(b);
  c.wait(f);
  c.mark(2);
  t.expect_pending(f);
  t.expect_nothing_ran();
  gate.open();
  c.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("wait.own-event", "A stream can wait on its own pending event.") {
  const auto a = t.stream();
  const auto e = t.event();
  Gate gate{a};
  e.record(a);
  a.wait(e);
  a.mark(1);
  gate.open();
  t.expect_completes(a);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("wait.fan-in", "A stream with two waits honours both, whichever is met first.") {
  for (const bool first_is_met : {true, false}) {
    const auto [a, b, c] = t.streams<3>();
    Gate sooner{first_is_met ? a : b};
    Gate later{first_is_met ? b : a};
    c.wait(a);
    c.wait(b);
    c.launch("nothing", probe::Empty{});
    sooner.open();
    t.expect_pending(c);
    later.open();
    t.expect_completes(c);
  }
}

STREAMGAUGE_RULE("wait.fan-out",
                 "One record blocks, and then releases, every stream that waits on it.") {
  const auto [a, b, c] = t.streams<3>();
  const auto e = t.event();
  Gate gate{a};
  e.record(a);
  for (const auto* waiter : {&b, &c}) {
    waiter->wait(e);
    waiter->mark(1);
  }
  t.expect_nothing_ran();
  gate.open();
  t.expect_completes(b);
  t.expect_completes(c);
  t.expect_marks({1, 1});
}

STREAMGAUGE_RULE("wait.stream",
                 "Two streams can wait on each other's earlier work without a deadlock.") {
  const auto [a, b] = t.streams<2>();
  Gate gate{a};
  a.mark(1);
  b.wait(a);
  b.mark(2);
  a.wait(b);
  a.mark(3);
  t.expect_nothing_ran();
  gate.open();
  t.expect_completes(a);
  t.expect_marks({1, 2, 3});
}

STREAMGAUGE_RULE("wait.only-query",
                 "Reports whether a stream is pending when it contains only an unmet wait.") {
  const auto [a, b] = t.streams<2>();
  const Gate gate{a};
  b.wait(a);
  t.observe(t.after_settling([&] { return b.raw().query(); }) ? "it says done" : "it says pending");
}

}  // namespace
}  // namespace streamgauge::check
