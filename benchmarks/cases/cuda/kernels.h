// Kernels that only the cases use. Each function returns an address for cudaLaunchKernel.
#pragma once

namespace streamgauge::bench::kernels {

// Each block of this kernel runs for a given time. The kernel's argument is a probe::Spin.
const void* occupy();

}  // namespace streamgauge::bench::kernels
