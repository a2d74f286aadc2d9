// Rules about querying, synchronizing and destroying a stream.
#include <cstdint>
#include <set>

#include "checker/blocked_call.h"
#include "checker/trial.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("stream.fresh", "A stream that was never used is done.") {
  const auto a = t.stream();
  t.expect_done(a);
  a.synchronize();
}

STREAMGAUGE_RULE("stream.query", "A stream is pending until all its work is done.") {
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  t.expect_pending(a);
  gate.open();
  t.expect_completes(a);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("stream.query-running", "A stream is pending while its last task is running.") {
  const auto a = t.stream();
  const Gate gate{a};
  gate.await_entry();
  t.expect_pending(a);
}

STREAMGAUGE_RULE("stream.query-again",
                 "A synchronized stream is done, and new work makes it pending again.") {
  const auto a = t.stream();
  a.mark(1);
  a.synchronize();
  t.expect_done(a);
  const Gate gate{a};
  a.mark(2);
  t.expect_pending(a);
}

STREAMGAUGE_RULE("stream.query-scope", "An idle stream is done while another is busy.") {
  const auto [a, b] = t.streams<2>();
  b.mark(1);
  b.synchronize();
  const Gate gate{a};
  t.expect_overtakes(b);
}

STREAMGAUGE_RULE("stream.sync", "Synchronizing a stream waits for all its work.") {
  const auto a = t.stream();
  Gate gate{a};
  a.spin(std::chrono::microseconds{200});
  a.mark(1);
  t.expect_blocks(gate, {1}, [&] { a.synchronize(); });
}

STREAMGAUGE_RULE(
    "stream.sync-running",
    "Synchronizing a stream waits for its last task, even if that task has already started.") {
  const auto a = t.stream();
  Gate gate{a};
  gate.await_entry();
  t.expect_blocks(gate, {}, [&] { a.synchronize(); });
}

STREAMGAUGE_RULE("stream.sync-threads", "Every thread that synchronizes a stream is released.") {
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  t.expect_blocks(gate, {1}, [&] { a.synchronize(); }, /*threads=*/3);
}

STREAMGAUGE_RULE("stream.sync-scope", "Synchronizing a stream does not wait for other streams.") {
  const auto [a, b] = t.streams<2>();
  const Gate gate{a};
  a.mark(1);
  b.mark(2);
  b.synchronize();
  t.expect_marks({2});
}

STREAMGAUGE_RULE(
    "stream.sync-late-work",
    "Reports whether a synchronize also waits for work that is submitted while it is blocked.") {
  const auto a = t.stream();
  Gate first{a};
  BlockedCall call{[&] {
    set_current_device(t.device());
    a.synchronize();
  }};
  Gate second{a};
  first.open();
  const bool returned = t.poll([&] { return call.has_returned(); }, /*briefly=*/true);
  second.open();
  call.join();
  t.observe(returned ? "it waits only for the work that was submitted before the call"
                     : "it waits for the later work too");
}

STREAMGAUGE_RULE("stream.destroy-pending",
                 "Destroying a busy stream returns immediately, and its work still runs.") {
  auto a = t.stream();
  const auto e = t.event();
  Gate gate{a};
  a.mark(1);
  e.record(a);
  a.destroy();
  t.expect_pending(e);
  gate.open();
  t.expect_completes(e);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("stream.id", "A stream's id is not reused for a later stream.") {
  std::set<std::uint64_t> ids{t.default_stream().raw().id()};
  for (int i = 0; i < 4; ++i) {
    auto a = t.stream();
    t.expect(ids.insert(a.raw().id()).second, a.name() + " has a new id", "it repeats one");
    a.destroy();
  }
}

}  // namespace
}  // namespace streamgauge::check
