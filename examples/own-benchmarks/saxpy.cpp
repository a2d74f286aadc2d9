#include "saxpy.h"

#include "saxpy_kernel.h"

namespace sg = streamgauge;

namespace {

#ifdef SAXPY_HAS_CUDA
constexpr bool has_kernel = true;
#else
constexpr bool has_kernel = false;
#endif

void launch(const sg::Stream& stream, const Saxpy& work) {
  if constexpr (has_kernel) {
    if (uses_kernel(stream.device())) {
      return launch_saxpy_kernel(stream.native_handle(), work.a, work.x, work.y, work.count);
    }
  }
  stream.enqueue([work] {  // The CPU twin of the kernel.
    for (std::size_t i = 0; i < work.count; ++i) work.y[i] += work.a * work.x[i];
  });
}

}  // namespace

bool uses_kernel(sg::Device device) { return has_kernel && device.backend().has_cuda_streams(); }

void saxpy(const sg::Stream& stream, const sg::Stream& side, const Saxpy& work) {
  const std::size_t half = work.count / 2;
  side.wait(stream);
  launch(stream, {work.a, work.x, work.y, half});
  launch(side, {work.a, work.x + half, work.y + half, work.count - half});
  stream.wait(side);
}
