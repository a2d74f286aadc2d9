#pragma once

#include <streamgauge/device.h>
#include <streamgauge/stream.h>

namespace streamgauge {

// Makes a device current in this thread for a scope. Destroy it on the thread that created it.
class DeviceGuard {
 public:
  explicit DeviceGuard(Device device);
  ~DeviceGuard();
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;

 private:
  Backend* previous_backend_;  // null if the thread had no current back end
  Backend* backend_;
  int previous_index_;  // the previous current index of backend_
};

// Makes a stream and its device current in this thread for a scope. It does not order any work.
// Destroy it on the thread that created it.
class StreamGuard {
 public:
  explicit StreamGuard(const Stream& stream)
      : device_{stream.device()}, previous_{current_stream(stream.device())} {
    set_current_stream(stream);
  }
  ~StreamGuard() { set_current_stream(previous_); }
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;

 private:
  DeviceGuard device_;
  Stream previous_;
};

}  // namespace streamgauge
