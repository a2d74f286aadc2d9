// Rules about the work that an event captures, from its creation to its destruction.
#include "checker/trial.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("fresh.query", "An event that was never recorded is done.") {
  t.expect_done(t.event(Timing::off));
  t.expect_done(t.event(t.timing_if_any()));
}

STREAMGAUGE_RULE("fresh.sync",
                 "Synchronizing an event that was never recorded returns immediately.") {
  t.event(Timing::off, Waiting::spin).synchronize();
  t.event(t.timing_if_any(), Waiting::block).synchronize();
}

void expect_tracks_work(Trial& t, const Event& e) {
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  t.expect_pending(e);
  gate.open();
  t.expect_completes(e);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("event.query", "An event is pending until the work before its record is done.") {
  expect_tracks_work(t, t.event(Timing::off));
}

STREAMGAUGE_RULE("event.query-timed",
                 "A timed event is pending until the work before its record is done.") {
  expect_tracks_work(t, t.event(Timing::on));
}

STREAMGAUGE_RULE("event.record", "A record captures nothing that is submitted after it.") {
  const auto a = t.stream();
  const auto e = t.event();
  Gate first{a};
  e.record(a);
  const Gate second{a};
  first.open();
  t.expect_completes(e);
  t.expect_pending(a);
}

STREAMGAUGE_RULE("event.stays-done",
                 "A complete event stays complete when its stream is busy again.") {
  const auto a = t.stream();
  const auto e = t.event();
  a.mark(1);
  e.record(a);
  e.synchronize();
  const Gate gate{a};
  t.expect_done(e);
}

STREAMGAUGE_RULE("event.idle-record",
                 "Reports whether a record on an idle stream is complete when the call returns.") {
  constexpr int tries = 100;
  const auto a = t.stream();
  const auto at_once = [&](const Event& e) {
    int done = 0;
    for (int i = 0; i < tries; ++i) {
      e.raw().record(a.raw());
      done += e.raw().query() ? 1 : 0;
      a.raw().synchronize();
    }
    return std::to_string(done);
  };
  auto counts = at_once(t.event(Timing::off)) + " untimed";
  if (t.timing_if_any() == Timing::on) counts += " and " + at_once(t.event(Timing::on)) + " timed";
  t.observe("of 100 records, " + counts + " ones were complete immediately");
}

void expect_sync_waits(Trial& t, Waiting waiting, int threads) {
  const auto a = t.stream();
  const auto e = t.event(Timing::off, waiting);
  Gate gate{a};
  a.mark(1);
  e.record(a);
  t.expect_blocks(gate, {1}, [&] { e.synchronize(); }, threads);
  t.expect_done(e);
}

STREAMGAUGE_RULE("event.sync", "Synchronizing an event waits for the captured work.") {
  expect_sync_waits(t, Waiting::spin, /*threads=*/1);
}

STREAMGAUGE_RULE("event.blocking", "Synchronizing a blocking event waits for the captured work.") {
  expect_sync_waits(t, Waiting::block, /*threads=*/1);
}

STREAMGAUGE_RULE("event.sync-threads", "Every thread that synchronizes an event is released.") {
  expect_sync_waits(t, Waiting::block, /*threads=*/3);
}

STREAMGAUGE_RULE("event.sync-scope", "Synchronizing an event does not wait for later work.") {
  const auto a = t.stream();
  const auto e = t.event();
  a.mark(1);
  e.record(a);
  const Gate gate{a};
  a.mark(2);
  e.synchronize();
  t.expect_marks({1});
}

STREAMGAUGE_RULE("event.rerecord",
                 "After an event is recorded again, its earlier record does not complete it.") {
  const auto a = t.stream();
  const auto [e, f] = t.events<2>();
  Gate first{a};
  e.record(a);
  f.record(a);
  const Gate second{a};
  e.record(a);
  first.open();
  f.synchronize();
  t.expect_pending(e);
}

STREAMGAUGE_RULE("event.rerecord-done", "A new record makes a complete event pending again.") {
  const auto a = t.stream();
  const auto e = t.event();
  e.record(a);
  e.synchronize();
  const Gate gate{a};
  e.record(a);
  t.expect_pending(e);
}

STREAMGAUGE_RULE(
    "event.rerecord-elsewhere",
    "An event that is recorded again on another stream no longer tracks the first stream.") {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  {
    Gate first{a};
    e.record(a);
    Gate second{b};
    e.record(b);
    first.open();
    a.synchronize();
    t.expect_pending(e);
    second.open();
    b.synchronize();
  }
  const Gate gate{a};
  e.record(a);
  b.mark(1);
  e.record(b);
  t.expect_overtakes(e);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("event.destroy-pending",
                 "Destroying a pending event returns immediately, and waits on it still hold.") {
  const auto [a, b] = t.streams<2>();
  auto e = t.event();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  b.mark(2);
  e.destroy();
  t.expect_nothing_ran();
  gate.open();
  b.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("event.outlives-stream", "An event stays usable after its stream is destroyed.") {
  auto [a, b] = t.streams<2>();
  const auto e = t.event();
  a.mark(1);
  e.record(a);
  a.destroy();
  b.wait(e);
  b.mark(2);
  b.synchronize();
  t.expect_marks({1, 2});
  t.expect_done(e);
}

}  // namespace
}  // namespace streamgauge::check
