// Rules about CUDA's last error and about the effects of a kernel fault.
#include <atomic>
#include <memory>

#include "semantics/cuda/native.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("cuda.bad-index", "cudaSetDevice rejects an index that is negative or too large.",
                 .only_on = on_cuda) {
  const int count = t.device().backend().device_count();
  STREAMGAUGE_CALL(cudaSetDevice(-2)).is(cudaErrorInvalidDevice);
  STREAMGAUGE_CALL(cudaSetDevice(count)).is(cudaErrorInvalidDevice);
}

void expect_last_error(cudaError_t (*get)(), const char* name, cudaError_t expected) {
  const cudaError_t last = get();
  Trial::expect(last == expected, name + (" gives " + describe(expected)), describe(last));
}

STREAMGAUGE_RULE(
    "err.last",
    "The last error is per thread. cudaPeekAtLastError keeps it, and cudaGetLastError clears it.",
    .only_on = on_cuda) {
  t.step("cudaSetDevice(-2)");
  static_cast<void>(cudaSetDevice(-2));
  t.on_another_thread([] { expect_last_error(cudaPeekAtLastError, "a peek", cudaSuccess); });
  expect_last_error(cudaPeekAtLastError, "a peek", cudaErrorInvalidDevice);
  expect_last_error(cudaGetLastError, "a get", cudaErrorInvalidDevice);
  expect_last_error(cudaGetLastError, "a second get", cudaSuccess);
}

STREAMGAUGE_RULE("err.not-ready", "A query of pending work does not set the last error.",
                 .only_on = on_cuda) {
  const auto a = t.stream();
  const auto e = t.event();
  const Gate gate{a};
  e.record(a);
  t.expect_pending(a);
  t.expect_pending(e);
  expect_last_error(cudaPeekAtLastError, "a peek", cudaSuccess);
}

STREAMGAUGE_RULE(
    "err.not-ready-elapsed",
    "Reports whether asking for the elapsed time of a pending event sets the last error.",
    .only_on = on_cuda) {
  const auto a = t.stream();
  const auto e = t.event(Timing::on);
  const Gate gate{a};
  e.record(a);
  float milliseconds = 0;
  const cudaError_t status = cudaEventElapsedTime(&milliseconds, native(e), native(e));
  t.observe("after " + describe(status) + ", the last error is " + describe(cudaGetLastError()));
}

STREAMGAUGE_RULE("xdev.launch", "A launch into a stream of a device that is not current fails.",
                 .only_on = on_cuda) {
  const auto there = t.stream(t.other_device());
  const Stream mislabelled{
      t, "A, as if it were the current device's",
      adopt<cuda::Hooks>(cuda::Stream::borrow(t.device().index(), native(there)))};
  t.remark(t.expect_error([&] { mislabelled.launch("nothing", probe::Empty{}); }).what());
}

void launch_fault(const Stream& stream) {
  stream.launch("a write through a null pointer", probe::Mark{nullptr, 0});
}

STREAMGAUGE_RULE("err.async",
                 "After a kernel fault, a query returns an error instead of done or pending.",
                 .only_on = on_cuda, .faults = true) {
  const auto a = t.stream();
  launch_fault(a);
  t.remark(t.expect_error([&] { t.expect_completes(a); }).what());
}

STREAMGAUGE_RULE("err.sticky", "After a kernel fault, every stream fails permanently.",
                 .only_on = on_cuda, .faults = true) {
  const auto [a, b] = t.streams<2>();
  launch_fault(a);
  t.expect_error([&] { a.synchronize(); });
  t.expect_error([&] { a.synchronize(); });
  t.expect_error([&] {
    b.mark(1);
    b.synchronize();
  });
}

STREAMGAUGE_RULE("host.on-error", "A host function behind a faulting kernel never runs.",
                 .only_on = on_cuda, .faults = true) {
  const auto ran = std::make_shared<std::atomic<bool>>(false);
  const auto a = t.stream();
  Gate gate{a};
  launch_fault(a);
  a.enqueue("sets a flag", [ran] { *ran = true; });
  gate.open();
  t.expect_error([&] { a.synchronize(); });
  t.expect(!*ran, "it is dropped", "it ran");
}

}  // namespace
}  // namespace streamgauge::check
