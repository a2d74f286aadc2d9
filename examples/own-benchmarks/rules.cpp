#include <streamgauge/check.h>

#include <algorithm>

#include "saxpy.h"

namespace sg = streamgauge;

STREAMGAUGE_RULE("saxpy.complete", "When its stream is done, saxpy has written every element.") {
  const auto [a, b] = t.streams<2>();
  constexpr std::size_t n = 1001;
  const sg::Buffer buffer{t.device(), 2 * n * sizeof(float), sg::Memory::host};
  auto* const x = reinterpret_cast<float*>(buffer.data());
  float* const y = x + n;
  std::fill_n(x, 2 * n, 1.0F);
  const auto call = [&] {
    t.step("call saxpy on A, with B as its side stream");
    saxpy(a.raw(), b.raw(), {2, x, y, n});
  };
  call();  // CUDA loads a kernel at its first launch, which would block behind a gate.
  t.synchronize_device();

  sg::check::Gate gate{b};
  call();
  const bool early = t.after_settling([&] { return a.raw().query(); });
  gate.open();
  t.synchronize_device();  // The buffer must outlive the work, even if the rule fails.
  t.expect(!early, "A waits for the half that runs on B", "A was done before it");
  const bool written = std::all_of(y, y + n, [](float value) { return value == 5; });
  t.expect(written, "every element of y is 5", "some are not");
}
