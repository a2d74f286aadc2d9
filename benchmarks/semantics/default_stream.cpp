// Rules about the default stream and its relation to other streams.
#include "checker/trial.h"

namespace streamgauge::check {
namespace {

// Closes a gate on `held`, then launches a mark on it and a second mark on `other`.
void expect_ordered(Trial& t, const Stream& held, const Stream& other) {
  const auto e = t.event();
  Gate gate{held};
  held.mark(1);
  other.mark(2);
  e.record(other);
  t.expect_pending(e);
  gate.open();
  e.synchronize();
  t.expect_marks({1, 2});
}

void expect_unordered(Trial& t, const Stream& held, const Stream& other) {
  const auto e = t.event();
  const Gate gate{held};
  held.mark(1);
  other.mark(2);
  e.record(other);
  t.expect_overtakes(e);
  t.expect_marks({2});
}

STREAMGAUGE_RULE("default.order", "The default stream is asynchronous and in order.") {
  expect_ordered(t, t.default_stream(), t.default_stream());
}

STREAMGAUGE_RULE("default.shared", "All threads have the same default stream.") {
  const auto main = t.default_stream();
  Gate gate{main};
  main.mark(1);
  t.on_another_thread([&] { t.default_stream().mark(2); });
  t.expect_nothing_ran();
  gate.open();
  main.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("default.wait",
                 "The default stream can wait on another stream, and the reverse.") {
  const auto [a, b] = t.streams<2>();
  const auto main = t.default_stream();
  Gate gate{a};
  a.mark(1);
  main.wait(a);
  main.mark(2);
  b.wait(main);
  b.mark(3);
  t.expect_nothing_ran();
  gate.open();
  b.synchronize();
  t.expect_marks({1, 2, 3});
}

STREAMGAUGE_RULE("nonblocking.runs", "A created stream does not wait for the default stream.") {
  expect_unordered(t, t.default_stream(), t.stream());
}

STREAMGAUGE_RULE("nonblocking.ignored", "The default stream does not wait for a created stream.") {
  expect_unordered(t, t.stream(), t.default_stream());
}

STREAMGAUGE_RULE("legacy.waits", "The default stream waits for earlier work in blocking streams.") {
  expect_ordered(t, t.stream({.blocking = true}), t.default_stream());
}

STREAMGAUGE_RULE("legacy.blocks",
                 "A blocking stream waits for earlier work in the default stream.") {
  expect_ordered(t, t.default_stream(), t.stream({.blocking = true}));
}

STREAMGAUGE_RULE("legacy.query",
                 "Reports whether a query of the idle default stream includes blocking streams.") {
  const auto a = t.stream({.blocking = true});
  const Gate gate{a};
  gate.await_entry();
  t.observe(t.default_stream().query() ? "it says done while a blocking stream is busy"
                                       : "it says pending while a blocking stream is busy");
}

}  // namespace
}  // namespace streamgauge::check
