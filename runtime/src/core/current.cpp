// Each thread's current device and streams.
#include <pthread.h>
#include <streamgauge/device.h>
#include <streamgauge/error.h>
#include <streamgauge/guard.h>
#include <streamgauge/stream.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "backends.h"

namespace streamgauge {
namespace {

// Each back end stores its own current index, so that it cannot disagree with CUDA's current
// device.
thread_local Backend* current_backend = nullptr;

// Holds at most one stream for each device. A thread_local vector would not work: the main thread's
// would be destroyed before static objects that may still use it. The destructor of a pthread key
// does not run at exit.
std::vector<Stream>& current_streams() {
  using Streams = std::vector<Stream>;
  thread_local Streams* streams = nullptr;
  static const pthread_key_t owner = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void*) { delete std::exchange(streams, nullptr); });
    return key;
  }();
  if (streams == nullptr) pthread_setspecific(owner, streams = new Streams);
  return *streams;
}

Backend& first_usable_backend() {
  for (const auto& name : backend_names()) {
    try {
      return Device{name}.backend();
    } catch (const Error&) {
      continue;
    }
  }
  throw Error{Cause::unavailable, "no back end has a device"};
}

}  // namespace

Device current_device() {
  if (current_backend == nullptr) {
    static Backend& initial = first_usable_backend();
    current_backend = &initial;
  }
  return Device{*current_backend, current_backend->current_index()};
}

void set_current_device(Device device) {
  device.backend().set_current_index(device.index());
  current_backend = &device.backend();
}

Stream current_stream(Device device) {
  auto& streams = current_streams();
  const auto found = std::ranges::find(streams, device, &Stream::device);
  if (found != streams.end()) return *found;
  return streams.emplace_back(default_stream(device));
}

void set_current_stream(const Stream& stream) {
  auto& streams = current_streams();
  const auto found = std::ranges::find(streams, stream.device(), &Stream::device);
  if (found != streams.end()) {
    *found = stream;
  } else {
    streams.push_back(stream);
  }
}

DeviceGuard::DeviceGuard(Device device)
    : previous_backend_{current_backend},
      backend_{&device.backend()},
      previous_index_{backend_->current_index()} {
  set_current_device(device);
}

DeviceGuard::~DeviceGuard() {
  current_backend = previous_backend_;
  try {
    backend_->set_current_index(previous_index_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost device fails the next call too
  }
}

}  // namespace streamgauge
