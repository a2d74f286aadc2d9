// The interfaces that the generic handles call. A back end normally gets them from adapter.h. Each
// method blocks, throws and is thread-safe as the handle's method of the same name describes.
#pragma once

#include <streamgauge/device.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace streamgauge {

class EventInterface;

// Returns a unique number that is never zero. Thread-safe.
std::uint64_t next_serial() noexcept;

// Streams and events passed as arguments always belong to the same back end as this stream.
class StreamInterface {
 public:
  StreamInterface(Device owner, void* handle) : device{owner}, native_handle{handle} {}
  virtual ~StreamInterface() = default;

  virtual bool query() = 0;
  virtual void synchronize() = 0;
  virtual void wait(const EventInterface& event) = 0;
  virtual void wait(const StreamInterface& other) = 0;
  virtual void enqueue(Task&& function) = 0;
  virtual void launch(const probe::Work& work) = 0;
  virtual int priority() = 0;
  virtual std::uint64_t id() = 0;
  // Whether work is being captured into a graph instead of run.
  virtual bool capturing() { return false; }
  // Whether the handle refers to a different stream in each thread, like cudaStreamPerThread.
  virtual bool is_per_thread() { return false; }

  const Device device;
  void* const native_handle;
  // Identifies this object among all past and present ones, without a call to the device.
  const std::uint64_t serial = next_serial();
};

class EventInterface {
 public:
  explicit EventInterface(Device owner) : device{owner} {}
  virtual ~EventInterface() = default;

  virtual void record(StreamInterface& stream) = 0;
  virtual bool query() = 0;
  virtual void synchronize() = 0;
  virtual Duration since(const EventInterface& start) = 0;
  // For callers that wait by polling. Throws Error (misuse) if the event can never complete,
  // because its stream did not survive a fork of this process.
  virtual void refuse_if_orphaned() {}

  const Device device;
};

// A back end lives until the process ends. Callers check device indices against device_count.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() = 0;
  // Returns at least 1, or throws Error (unavailable) with the reason.
  virtual int device_count() = 0;
  virtual int current_index() = 0;
  virtual void set_current_index(int index) = 0;

  virtual DeviceInfo info(int index) = 0;
  virtual PriorityRange priority_range(int index) = 0;
  virtual std::optional<std::string> lacks(int index, Capability capability) = 0;
  virtual int gate_depth() = 0;

  virtual void synchronize(int index) = 0;
  virtual void settle() = 0;

  virtual std::shared_ptr<StreamInterface> make_stream(Device device, StreamOptions options) = 0;
  virtual std::shared_ptr<StreamInterface> default_stream(Device device) = 0;
  virtual std::shared_ptr<EventInterface> make_event(Device device, Timing, Waiting) = 0;
  virtual void* allocate(int index, std::size_t bytes, Memory memory) = 0;
  virtual void release(int index, void* pointer, Memory memory) noexcept = 0;

  // Allocates memory for gates and logs, which the host accesses while the device is using it. This
  // memory is never released.
  virtual void* allocate_mailboxes(int index, std::size_t bytes) {
    return allocate(index, bytes, Memory::host);
  }
  // Called each time the host sets `gate.open`. A back end needs this if its gates do not poll.
  virtual void gate_opened(int /*index*/, probe::GateState& /*gate*/) noexcept {}
  // If gates on this device can time out before their deadline, returns the reason.
  virtual std::optional<std::string> gate_limit(int /*index*/) { return std::nullopt; }
  // The size of the largest cache in front of Memory::device, if that is not the CPU's cache.
  virtual std::optional<std::size_t> cache_bytes(int /*index*/) { return std::nullopt; }
  // Whether each stream has its own CPU thread, which runs its work and its host functions.
  virtual bool streams_are_threads() { return false; }
  // Whether a stream can queue any amount of work, so that a launch never blocks behind a gate.
  virtual bool has_unbounded_queues() { return false; }

  // Whether the native handle of each stream is a cudaStream_t.
  virtual bool has_cuda_streams() { return false; }
  // Wraps another library's stream without owning it. Returns null if the back end cannot do that.
  virtual std::shared_ptr<StreamInterface> borrow_stream(Device /*device*/, void* /*handle*/) {
    return nullptr;
  }

  // Call these through RelaxedCapture. The first returns the calling thread's previous mode.
  virtual int relax_capture_mode() { return 0; }
  virtual void restore_capture_mode(int /*mode*/) noexcept {}
};

// Makes "NAME:INDEX" a valid device name. `find` is called when the name is used, and may throw
// Error (unavailable). Thread-safe. Throws Error (misuse) if the name is already registered.
void register_backend(std::string name, std::function<Backend&()> find);

[[noreturn]] void throw_different_backends(Device a, Device b);

// The adapter's casts rely on this check.
inline void require_same_backend(Device a, Device b) {
  if (&a.backend() != &b.backend()) [[unlikely]] {
    throw_different_backends(a, b);
  }
}

}  // namespace streamgauge
