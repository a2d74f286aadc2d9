// Each thread's current device and streams.
#include <streamgauge/device.h>
#include <streamgauge/error.h>
#include <streamgauge/guard.h>
#include <streamgauge/stream.h>

#include <algorithm>
#include <vector>

#include "backends.h"

namespace streamgauge {
namespace {

// The back end knows the index, so that CUDA's own current device stays the only one.
thread_local Backend* current_backend = nullptr;
thread_local std::vector<Stream> current_streams;  // at most one for each device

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
  const auto found = std::ranges::find(current_streams, device, &Stream::device);
  if (found != current_streams.end()) return *found;
  return current_streams.emplace_back(default_stream(device));
}

void set_current_stream(const Stream& stream) {
  const auto found = std::ranges::find(current_streams, stream.device(), &Stream::device);
  if (found != current_streams.end()) {
    *found = stream;
  } else {
    current_streams.push_back(stream);
  }
}

DeviceGuard::DeviceGuard(Device device)
    : former_backend_{current_backend},
      backend_{&device.backend()},
      former_index_{backend_->current_index()} {
  set_current_device(device);
}

DeviceGuard::~DeviceGuard() {
  current_backend = former_backend_;
  try {
    backend_->set_current_index(former_index_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lost device fails the next call too
  }
}

}  // namespace streamgauge
