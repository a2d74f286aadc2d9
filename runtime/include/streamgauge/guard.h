#pragma once

#include <streamgauge/device.h>
#include <streamgauge/stream.h>

namespace streamgauge {

// Makes a device current in this thread for a scope.
class DeviceGuard {
 public:
  explicit DeviceGuard(Device device);
  ~DeviceGuard();
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;

 private:
  Backend* former_backend_;  // null if the thread had not chosen one
  Backend* backend_;
  int former_index_;  // of backend_
};

// Makes a stream and its device current in this thread for a scope. It adds no ordering.
class StreamGuard {
 public:
  explicit StreamGuard(const Stream& stream)
      : device_{stream.device()}, former_{current_stream(stream.device())} {
    set_current_stream(stream);
  }
  ~StreamGuard() { set_current_stream(former_); }
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;

 private:
  DeviceGuard device_;
  Stream former_;
};

}  // namespace streamgauge
