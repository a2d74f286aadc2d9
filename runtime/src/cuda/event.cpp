#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/cuda/device_scope.h>
#include <streamgauge/cuda/event.h>

namespace streamgauge::cuda {

Event::Event(int device, Timing timing, Waiting waiting) : device_{device}, timing_{timing} {
  const DeviceScope scope{device};
  unsigned flags = cudaEventDefault;
  if (timing == Timing::off) flags |= cudaEventDisableTiming;
  if (waiting == Waiting::block) flags |= cudaEventBlockingSync;
  check(cudaEventCreateWithFlags(&handle_, flags), "cudaEventCreateWithFlags");
}

void Event::explain_record(cudaError_t status, const Stream& stream) const {
  forget(status);
  if (stream.device() != device_) throw_foreign_record(device_, stream.device(), status);
  fail(status, "cudaEventRecord");
}

void Event::explain_elapsed(cudaError_t status, const Event& start) const {
  forget(status);
  // Any other code is the device's own trouble, which must not pass for a misuse of events.
  if (status == cudaErrorInvalidResourceHandle || status == cudaErrorNotReady) {
    // If the start is complete by now, the stop takes the blame: one of them was pending.
    const bool pending = status == cudaErrorNotReady;
    diagnose_elapsed({start.device_, start.timing_, start.recorded_, !pending || start.query()},
                     {device_, timing_, recorded_, !pending}, status);
  }
  fail(status, "cudaEventElapsedTime");
}

}  // namespace streamgauge::cuda
