// The load under which overlap/priority/* measures a CUDA device.
#include "cases/priority.h"

#include <array>

#include "cases/cuda/kernels.h"
#include "cases/cuda/native.h"

namespace streamgauge::bench {
namespace {

// Launches exactly as many threads as the GPU can hold at once.
void fill_gpu(const Stream& stream, Length length) {
  constexpr int block = 256;  // divides every GPU's number of threads per multiprocessor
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
