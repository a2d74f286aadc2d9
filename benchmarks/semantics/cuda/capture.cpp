// Rules about streams and events during the capture of a CUDA graph.
#include "semantics/cuda/capture.h"

#include <fmt/format.h>

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("cap.defers", "Captured work runs when its graph is launched, and not before.",
                 .only_on = on_cuda) {
  const auto a = t.stream();
  Capture capture{a};
  a.mark(1);
  capture.instantiate();
  a.synchronize();
  t.expect_marks({});
  capture.launch();
  a.synchronize();
  t.expect_marks({1});
}

STREAMGAUGE_RULE("cap.fork",
                 "A wait on a captured event adds its stream to the capture and keeps the order.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>();
  Capture capture{a};
  a.mark(1);
  e.record(a);
  b.wait(e);
  auto status = cudaStreamCaptureStatusNone;
  STREAMGAUGE_CALL(cudaStreamIsCapturing(native(b), &status)).succeeds();
  t.expect(status == cudaStreamCaptureStatusActive, "B is being captured", "it is not");
  b.mark(2);
  f.record(b);
  a.wait(f);
  a.mark(3);
  capture.instantiate();
  capture.launch();
  a.synchronize();
  t.expect_marks({1, 2, 3});
}

STREAMGAUGE_RULE("cap.join", "A capture cannot end while a forked stream has not rejoined.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  Capture capture{a};
  e.record(a);
  b.wait(e);
  b.launch("nothing", probe::Empty{});
  t.remark(capture.end().fails());
}

STREAMGAUGE_RULE("cap.origin", "A capture must end on the stream on which it began.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  const Capture capture{a};
  e.record(a);
  b.wait(e);
  cudaGraph_t graph = nullptr;
  t.remark(STREAMGAUGE_CALL(cudaStreamEndCapture(native(b), &graph)).fails());
}

STREAMGAUGE_RULE("cap.no-query",
                 "A capturing stream, its device and its events cannot be queried or synchronized.",
                 .only_on = on_cuda) {
  const auto a = t.stream();
  const auto e = t.event();
  const auto refusal = [&](auto call) {
    const Capture capture{a};  // Each error invalidates the capture, so start a new one.
    e.record(a);
    return t.expect_error(call).native_code();
  };
  const int of_stream = refusal([&] { a.query(); });
  refusal([&] { a.synchronize(); });
  const int of_event = refusal([&] { e.query(); });
  refusal([&] { e.synchronize(); });
  const int of_device = refusal([&] { t.synchronize_device(); });
  t.remark(fmt::format("error {} for the stream, {} for the event, {} for the device", of_stream,
                       of_event, of_device));
}

STREAMGAUGE_RULE("cap.isolation", "A capturing stream cannot wait on work outside the capture.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  const Gate gate{b};  // Otherwise CUDA might find no pending work to wait for.
  e.record(b);
  const Capture capture{a};
  t.remark(STREAMGAUGE_CALL(cudaStreamWaitEvent(native(a), native(e), 0)).fails());
}

STREAMGAUGE_RULE("cap.merge", "A capturing stream cannot wait on another capture's event.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  const Capture first{a};
  const Capture second{b};
  e.record(b);
  t.remark(STREAMGAUGE_CALL(cudaStreamWaitEvent(native(a), native(e), 0)).fails());
}

STREAMGAUGE_RULE("cap.external",
                 "With the External flags, a graph waits on and records ordinary events.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>();
  Capture capture{a};
  STREAMGAUGE_CALL(cudaStreamWaitEvent(native(a), native(e), cudaEventWaitExternal)).succeeds();
  a.mark(2);
  STREAMGAUGE_CALL(cudaEventRecordWithFlags(native(f), native(a), cudaEventRecordExternal))
      .succeeds();
  capture.instantiate();
  Gate gate{b};
  b.mark(1);
  e.record(b);
  capture.launch();
  t.expect_pending(f);
  gate.open();
  f.synchronize();
  t.expect_marks({1, 2});
}

STREAMGAUGE_RULE("cap.legacy",
                 "The legacy stream cannot be captured, and cannot be used while a blocking stream "
                 "is being captured.",
                 .only_on = on_cuda) {
  const auto a = t.stream({.blocking = true});
  const auto e = t.event();
  const auto of_use = [&] {
    const Capture capture{a};
    return STREAMGAUGE_CALL(cudaEventRecord(native(e), cudaStreamLegacy)).fails();
  }();
  const auto mode = cudaStreamCaptureModeThreadLocal;
  t.remark(fmt::format("{} to capture it, {} to use it",
                       STREAMGAUGE_CALL(cudaStreamBeginCapture(cudaStreamLegacy, mode)).fails(),
                       of_use));
}

STREAMGAUGE_RULE("cap.invalid",
                 "An invalidated capture ends without a graph, and its stream works again.",
                 .only_on = on_cuda) {
  const auto a = t.stream();
  Capture capture{a};
  t.expect_error([&] { a.query(); });
  t.remark(capture.end().fails());
  t.expect(!capture.has_graph(), "no graph", "there is one");
  a.mark(1);
  a.synchronize();
  t.expect_marks({1});
}

// CUDA does not specify whether the error ends the capture for the thread that began it.
STREAMGAUGE_RULE("cap.thread",
                 "Unless it is relaxed, a capture must end on the thread that began it.",
                 .only_on = on_cuda, .ends_process = true) {
  const auto a = t.stream();
  const Capture capture{a};
  t.on_another_thread([&] {
    cudaGraph_t graph = nullptr;
    t.remark(STREAMGAUGE_CALL(cudaStreamEndCapture(native(a), &graph)).fails());
  });
}

STREAMGAUGE_RULE("cap.wait-stream",
                 "A wait on a stream orders work inside, outside and after a capture, although the "
                 "runtime reuses its event.",
                 .subject = Subject::runtime, .only_on = on_cuda) {
  const auto [a, b, c, d] = t.streams<4>();
  Capture capture{a};
  a.mark(4);
  b.wait(a);
  b.mark(5);
  c.mark(1);
  d.wait(c);
  d.mark(2);
  a.wait(b);
  capture.instantiate();
  Gate gate{d};
  d.mark(3);
  a.wait(d);
  capture.launch();
  gate.open();
  a.synchronize();
  t.expect_marks({1, 2, 3, 4, 5});
}

STREAMGAUGE_RULE("cap.buffer", "Creating or destroying a buffer does not invalidate a capture.",
                 .subject = Subject::runtime, .only_on = on_cuda) {
  const auto a = t.stream();
  Capture capture{a};
  t.step("create and destroy a buffer on the device, and one on the host");
  for (const auto memory : {Memory::device, Memory::host})
    const Buffer buffer{t.device(), 1, memory};
  capture.end().succeeds();
}

STREAMGAUGE_RULE("cap.id", "Asking for a stream's id does not invalidate its capture.",
                 .subject = Subject::runtime, .only_on = on_cuda) {
  const auto a = t.stream();
  Capture capture{a};
  t.step("ask for the id of A");
  const auto id = a.raw().id();
  capture.end().succeeds();
  t.expect(id == a.raw().id(), "the id is the same after the capture", "it differs");
}

STREAMGAUGE_RULE("cap.unsafe",
                 "Reports whether a query of an unrelated event invalidates a capture.",
                 .only_on = on_cuda) {
  const auto [a, b] = t.streams<2>();
  const auto e = t.event();
  e.record(b);
  e.synchronize();
  Capture capture{a};
  const CallStatus query = STREAMGAUGE_CALL(cudaEventQuery(native(e)));
  t.observe(fmt::format("the query returns {}, and ending the capture returns {}", query.text(),
                        capture.end().text()));
}

STREAMGAUGE_RULE(
    "cap.host-function",
    "A host function is rejected during a capture, because the graph could run it more than once.",
    .subject = Subject::runtime, .only_on = on_cuda) {
  const auto a = t.stream();
  const Capture capture{a};
  t.expect_error(Cause::misuse, [&] { a.enqueue("does nothing", [] {}); });
}

}  // namespace
}  // namespace streamgauge::check
