#pragma once

#include <streamgauge/options.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace streamgauge {

class Backend;

// Identifies a device that exists. The constructors throw Error (bad_device, unavailable) if it
// does not. A Device is cheap to copy, and all functions in this header are thread-safe.
class Device {
 public:
  // Takes a name such as "host:0" or "cuda:1". A name without an index means index 0.
  explicit Device(std::string_view name);
  Device(std::string_view backend, std::int64_t index);
  Device(Backend& backend, std::int64_t index);

  Backend& backend() const noexcept { return *backend_; }
  int index() const noexcept { return index_; }
  std::string name() const;

  DeviceInfo info() const;
  PriorityRange priority_range() const;
  // Returns the reason why the device lacks a capability, or std::nullopt if it has the capability.
  std::optional<std::string> lacks(Capability capability) const;
  // Throws Error (unsupported) with that reason if the device lacks the capability.
  void require(Capability capability) const;

  bool operator==(const Device&) const = default;

 private:
  Backend* backend_;
  int index_;
};

// Loads a shared library that implements plugin.h, and returns the name of its back end. The
// library is never unloaded, and loading it again does nothing. A relative path is resolved against
// the working directory; no other directory is searched. Throws Error (unavailable) with the
// reason, or Error (misuse) if another back end has the same name.
std::string load_plugin(const std::string& path);

// Returns the names of all registered back ends and bundled plugins in order of preference,
// including those that have no device on this machine.
std::vector<std::string> backend_names();
// Throws Error (unavailable) with the reason if the back end has no device.
std::vector<Device> devices(std::string_view backend);

// Each thread has its own current device, and starts on the first back end that has a device. On
// CUDA the index is CUDA's own current device, which other libraries on the thread share.
Device current_device();
void set_current_device(Device device);

// Blocks until all work submitted so far to the device is done, including that of destroyed
// streams. Throws Error (task_failed) for exceptions of host functions that no stream has reported.
// Does not change the current device.
void synchronize(Device device = current_device());
// Does the same for a device of the current back end. The index -1 means the current device.
void synchronize(std::int64_t index);

// Blocks until every stream of the device's back end is either idle or held by a gate, directly or
// through waits. A test then knows that all work that can run has run. Throws Error (unsupported)
// without Capability::settle.
void settle(Device device);

}  // namespace streamgauge
