// Rules about CUDA's default flags and its per-thread default stream.
#include <cstdint>

#include "semantics/cuda/native.h"

namespace streamgauge::check {
namespace {

STREAMGAUGE_RULE("cuda.stream-default", "cudaStreamCreate creates a blocking stream.",
                 .only_on = on_cuda) {
  cudaStream_t stream = nullptr;
  unsigned flags = cudaStreamNonBlocking;
  STREAMGAUGE_CALL(cudaStreamCreate(&stream)).succeeds();
  STREAMGAUGE_CALL(cudaStreamGetFlags(stream, &flags)).succeeds();
  STREAMGAUGE_CALL(cudaStreamDestroy(stream)).succeeds();
  t.expect(flags == cudaStreamDefault, "cudaStreamDefault", "flags " + std::to_string(flags));
}

STREAMGAUGE_RULE("cuda.event-default", "A CUDA event has timing enabled by default.",
                 .only_on = on_cuda) {
  const auto a = t.stream();
  const auto event = make_event(t, cudaEventDefault);
  float milliseconds = -1;
  STREAMGAUGE_CALL(cudaEventRecord(event.get(), native(a))).succeeds();
  a.synchronize();
  STREAMGAUGE_CALL(cudaEventElapsedTime(&milliseconds, event.get(), event.get())).succeeds();
}

STREAMGAUGE_RULE("cuda.stream-zero", "Stream 0 is the legacy default stream.", .only_on = on_cuda) {
  const auto main = t.default_stream();
  const Gate gate{main};
  STREAMGAUGE_CALL(cudaStreamQuery(nullptr)).is(cudaErrorNotReady);
}

Stream per_thread(Trial& t) {
  return {t, "this thread's own stream",
          adopt<cuda::Hooks>(cuda::Stream::borrow(t.device().index(), cudaStreamPerThread))};
}

STREAMGAUGE_RULE("perthread.distinct", "cudaStreamPerThread is a different stream in each thread.",
                 .only_on = on_cuda) {
  const std::uint64_t here = per_thread(t).raw().id();
  t.on_another_thread(
      [&] { t.expect(per_thread(t).raw().id() != here, "the ids differ", "they are equal"); });
}

STREAMGAUGE_RULE("perthread.blocks", "cudaStreamPerThread waits for the legacy default stream.",
                 .only_on = on_cuda) {
  const auto main = t.default_stream();
  const auto own = per_thread(t);
  own.synchronize();  // CUDA creates the stream on first use.
  Gate gate{main};
  main.mark(1);
  own.mark(2);
  t.expect_nothing_ran();
  gate.open();
  own.synchronize();
  t.expect_marks({1, 2});
}

}  // namespace
}  // namespace streamgauge::check
