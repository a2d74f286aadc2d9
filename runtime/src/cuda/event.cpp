#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/cuda/device_scope.h>
#include <streamgauge/cuda/event.h>
#include <streamgauge/event_pool.h>

#include <map>
#include <mutex>

namespace streamgauge::cuda {
namespace {

struct Pools {
  std::mutex mutex;
  std::map<int, BasicEventPool<Event>> of_device;
};

// Never destroyed, because a static stream may still use a pool, and CUDA may have shut down by
// then.
Pools& pools() {
  static auto* const instance = new Pools;
  return *instance;
}

BasicEventPool<Event>& pool_of(int device) {
  const std::scoped_lock lock{pools().mutex};
  return pools().of_device.try_emplace(device, device).first->second;
}

}  // namespace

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
  // Any other code is a failure of the device, and must not be reported as a misuse of events.
  if (status == cudaErrorInvalidResourceHandle || status == cudaErrorNotReady) {
    // One of the events was pending. If the start is complete by now, report the stop.
    const bool pending = status == cudaErrorNotReady;
    diagnose_elapsed({start.device_, start.timing_, start.recorded_, !pending || start.query()},
                     {device_, timing_, recorded_, !pending}, status);
  }
  fail(status, "cudaEventElapsedTime");
}

// An event that was last recorded in a capture must not be queried, or waited on outside that
// capture. Pooled events are safe: each use records the event first, and never queries it.
void Stream::wait(const Stream& other) const {
  const auto event = pool_of(other.device_).take();
  event->record(other);
  wait(*event);
}

void clear_event_pools() noexcept {
  const std::scoped_lock lock{pools().mutex};
  for (auto& [device, pool] : pools().of_device) pool.clear();
}

}  // namespace streamgauge::cuda
