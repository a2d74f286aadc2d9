// Rules about the order of work within a stream and between unrelated streams.
#include "checker/trial.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("order.async", "A launch returns without waiting for its work.") {
  // On CUDA, a launch that blocks is the sign of a profiler, and not a fault of the device.
  if (!t.has_gates() && !t.device().lacks(Capability::gates) &&
      !t.device().backend().has_cuda_streams()) {
    t.fail("the launch of a gate returns", "it blocked until the gate timed out");
  }
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  t.expect_nothing_ran();
  gate.open();
  a.synchronize();
  t.expect_marks({1});
}

STREAMGAUGE_RULE("order.immediate",
                 "On a CPU device without gates, work is done when its launch returns.") {
  if (!t.device().lacks(Capability::gates) || t.device().info().is_gpu)
    t.skip("this device is asynchronous");
  const auto a = t.stream();
  const auto e = t.event();
  a.mark(1);
  t.expect_marks({1});
  e.record(a);
  t.expect_done(e);
  t.expect_done(a);
}

STREAMGAUGE_RULE("order.fifo", "Work that is queued in a stream runs in submission order.") {
  const auto a = t.stream();
  Gate gate{a};
  for (int i = 1; i <= 8; ++i) a.mark(i);
  gate.open();
  a.synchronize();
  t.expect_marks({1, 2, 3, 4, 5, 6, 7, 8});
}

STREAMGAUGE_RULE("order.threads", "A stream keeps its order when several threads submit to it.") {
  const auto a = t.stream();
  Gate gate{a};
  a.mark(1);
  t.on_another_thread([&] { a.mark(2); });
  a.mark(3);
  t.expect_nothing_ran();
  gate.open();
  a.synchronize();
  t.expect_marks({1, 2, 3});
}

STREAMGAUGE_RULE("order.progress",
                 "Work completes even if the host only queries and never synchronizes.") {
  const auto a = t.stream();
  a.mark(1);
  t.expect_completes(a);
  t.expect_marks({1});
}

STREAMGAUGE_RULE("order.overlap", "A stream runs while an unrelated stream is blocked.") {
  const auto [a, b] = t.streams<2>();
  const Gate gate{a};
  gate.await_entry();
  a.mark(1);
  b.mark(2);
  t.expect_overtakes(b);
  t.expect_marks({2});
}

}  // namespace
}  // namespace streamgauge::check
