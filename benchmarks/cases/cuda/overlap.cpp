// The background load for overlap/priority/* on a CUDA device.
#include "cases/overlap.h"

#include <array>

#include "cases/cuda/kernels.h"
#include "cases/cuda/native.h"

namespace streamgauge::bench {
namespace {

// Launches exactly as many threads as can be resident on the GPU.
void fill_gpu(const Stream& stream, std::chrono::nanoseconds length) {
  constexpr int block = 256;  // This divides the number of threads per multiprocessor on every GPU.
  const Device device = stream.device();
  const DeviceGuard guard{device};
  const unsigned blocks = attribute(device, cudaDevAttrMultiProcessorCount) *
                          attribute(device, cudaDevAttrMaxThreadsPerMultiProcessor) / block;
  probe::Spin work = spin_for(length);
  std::array<void*, 1> arguments{&work};
  cuda::check(cudaLaunchKernel(kernels::occupy(), dim3{blocks}, dim3{block}, arguments.data(), 0,
                               native(stream)),
              "cudaLaunchKernel");
}

const bool added = add_gpu_load(cuda::Hooks::name, fill_gpu);

}  // namespace
}  // namespace streamgauge::bench
