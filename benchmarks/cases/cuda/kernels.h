// The kernels that only cases use, as cudaLaunchKernel takes them.
#pragma once

namespace streamgauge::bench::kernels {

// Each block lasts for the given time. The argument is a probe::Spin.
const void* occupy();

}  // namespace streamgauge::bench::kernels
