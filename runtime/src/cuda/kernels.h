// The probe kernels, as cudaLaunchKernel takes them. Each runs as one thread, and its one argument
// is the probe::Work of the same name.
#pragma once

namespace streamgauge::cuda::kernels {

const void* empty();
const void* spin();
const void* hold();
const void* mark();

}  // namespace streamgauge::cuda::kernels
