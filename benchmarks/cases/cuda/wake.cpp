// Measures stream and device synchronization under each of CUDA's scheduling flags.
#include "cases/wake.h"

#include "cases/cuda/native.h"

namespace streamgauge::bench {
namespace {

// Sets a device's scheduling flag for a scope. CUDA allows this while the device is in use.
class Scheduling {
 public:
  Scheduling(Device device, unsigned flag) : device_{device}, previous_{flags()} {
    cuda::check(cudaSetDeviceFlags((previous_ & ~unsigned{cudaDeviceScheduleMask}) | flag),
                "cudaSetDeviceFlags");
  }
  ~Scheduling() { cuda::forget(cudaSetDeviceFlags(previous_)); }
  Scheduling(const Scheduling&) = delete;
  Scheduling& operator=(const Scheduling&) = delete;

  // Returns the flags without cudaDeviceMapHost, which CUDA reports but may refuse to set.
  static unsigned flags() {
    unsigned flags = 0;
    cuda::check(cudaGetDeviceFlags(&flags), "cudaGetDeviceFlags");
    return flags & ~unsigned{cudaDeviceMapHost};
  }

 private:
  DeviceGuard device_;
  unsigned previous_;
};

const Axis scheduling_flags{
    "flag",
    {{"spin", "cudaDeviceScheduleSpin", unsigned{cudaDeviceScheduleSpin}},
     {"yield", "cudaDeviceScheduleYield", unsigned{cudaDeviceScheduleYield}},
     {"block", "cudaDeviceScheduleBlockingSync", unsigned{cudaDeviceScheduleBlockingSync}}}};

STREAMGAUGE_CASE(
    "wake/{scope}_{flag}/{length}",
    "Wake-up latency after {length} of work, for a thread that synchronizes {scope} with {flag}.",
    .axes = {scheduling_flags, synchronize_scope_axis(), wake_length_axis()},
    .skip_if = is_not_cuda, .configure = configure_wake_case) {
  const auto flag = c.axis<unsigned>("flag");
  const Scheduling scheduling{c.device(), flag};
  require((Scheduling::flags() & cudaDeviceScheduleMask) == flag,
          "CUDA accepts the scheduling flag");
  measure_wake_up(c, c.axis<WaitMethod>("scope"));
}

}  // namespace
}  // namespace streamgauge::bench
