// Rules about host functions in streams.
#include <atomic>
#include <memory>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("host.order", "A host function runs after earlier work and before later work.") {
  Trial::Marks seen{-1};
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  a.enqueue("reads the log", [&] { seen = t.log().entries(); });
  a.mark(2);
  t.expect_nothing_ran();
  gate.open();
  a.synchronize();
  t.expect(seen == Trial::Marks{1}, "it sees only mark 1",
           "it saw " + std::to_string(seen.size()) + " marks, or never ran");
}

STREAMGAUGE_RULE("host.holds",
                 "A stream is pending, and later work waits, while a host function runs.") {
  t.need(Capability::gates);  // Without gates, the function would run in this thread.
  // The phases are 0 (not started), 1 (running) and 2 (released). The state is shared because a
  // failure leaves this scope early.
  const auto phase = std::make_shared<std::atomic<int>>(0);
  const auto a = t.stream();
  a.enqueue("runs until it is released", [phase] {
    *phase = 1;
    phase->wait(1);
  });
  a.mark(1);
  t.expect(t.poll([&] { return a.raw().query() || *phase == 1; }), "it starts", "it did not");
  t.expect(!a.query(), "A is pending", "it is done");
  t.expect_marks({});
  t.step("release it");
  *phase = 2;
  phase->notify_one();
  a.synchronize();
  t.expect_marks({1});
}

STREAMGAUGE_RULE("host.once", "Each host function runs exactly once, in order.") {
  Trial::Marks ran;
  const auto a = t.stream();
  for (int i = 1; i <= 3; ++i) a.enqueue("logs its number", [&ran, i] { ran.push_back(i); });
  a.synchronize();
  t.expect(ran == Trial::Marks{1, 2, 3}, "1, 2 and 3 have run",
           "one was missing, repeated or out of order");
}

STREAMGAUGE_RULE("host.waits", "A host function honours its stream's wait on another stream.") {
  Trial::Marks seen;
  const auto [a, b] = t.streams<2>();
  Gate gate{a};
  a.mark(1);
  b.wait(a);
  b.enqueue("reads the log", [&] { seen = t.log().entries(); });
  t.expect_pending(b);
  gate.open();
  b.synchronize();
  t.expect(seen == Trial::Marks{1}, "it sees mark 1", "it did not");
}

STREAMGAUGE_RULE("host.closure", "A host function may own a stream, which is released after it.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  auto owned = std::make_shared<streamgauge::Stream>(t.device());
  const std::weak_ptr<streamgauge::Stream> watch = owned;
  a.enqueue("owns a stream", [last = std::move(owned)] {});
  a.synchronize();
  t.expect(watch.expired(), "the closure is destroyed", "it is still alive");
}

STREAMGAUGE_RULE("host.no-sync", "A host function that synchronizes gets an error, not a deadlock.",
                 .subject = Subject::runtime) {
  const auto a = t.stream();
  a.enqueue("synchronizes A", [&] { a.raw().synchronize(); });
  t.expect_error(Cause::task_failed, [&] { a.synchronize(); });
}

}  // namespace
}  // namespace streamgauge::check
