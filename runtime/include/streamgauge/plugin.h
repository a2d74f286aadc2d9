// The plugin interface, for C99 or C++. A plugin is a shared library that defines
// `streamgauge_plugin` and provides a back end. It does not link against streamgauge.
// docs/reference/plugins.md builds one step by step.
//
// The runtime forwards calls unchanged and corrects nothing, so it measures and checks exactly what
// your functions do. It calls them from any thread and concurrently, but never from inside a host
// function. `event_record` has exclusive access to its event. No function may throw.
#ifndef STREAMGAUGE_PLUGIN_H
#define STREAMGAUGE_PLUGIN_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__cplusplus) && __cplusplus >= 201703L
#define SG_NOEXCEPT noexcept
#else
#define SG_NOEXCEPT
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Increases with each addition to this header. Structures only grow at the end, so a plugin built
// for an older version still loads. A plugin built for a newer version is rejected.
#define SG_PLUGIN_VERSION 1

// One of the three values below, or the plugin's own error code, which is shown to the user.
typedef int32_t sg_status;
#define SG_OK 0
// Returned by a query or by `event_elapsed` if the work is not done yet.
#define SG_PENDING INT32_MAX
// Returned by probe work or `allocate_mailboxes` to make the runtime treat the function as null,
// for this call only.
#define SG_DERIVE (INT32_MAX - 1)

// The plugin defines these two types. The runtime only passes pointers to them.
typedef struct sg_stream sg_stream;
typedef struct sg_event sg_event;

// A host function may block. It never calls the plugin.
typedef void (*sg_host_function)(void* data) SG_NOEXCEPT;

// Flags of `event_create`.
#define SG_EVENT_TIMED 1U     // the event takes a timestamp when its stream reaches it
#define SG_EVENT_BLOCKING 2U  // a hint that `event_synchronize` should sleep, not spin

typedef enum sg_memory {
  SG_MEMORY_DEVICE,
  SG_MEMORY_HOST,  // the host may read and write it while no work is using it
} sg_memory;

typedef enum sg_capability {
  SG_CAPABILITY_GATES,   // a call returns while its stream is held: work is asynchronous
  SG_CAPABILITY_TIMING,  // timed events
  SG_CAPABILITY_MEMORY,  // `allocate`
  SG_CAPABILITY_CLOCK,   // a spin runs on the device itself, and lasts no longer than requested
  SG_CAPABILITY_MARKS,   // marks in the device's own logs do not fall back to host functions
} sg_capability;

typedef struct sg_fact {
  const char* key;
  const char* value;
} sg_fact;

// The runtime zeroes this before the call. Its pointers must stay valid until the process ends.
typedef struct sg_device_info {
  const char* name;
  const sg_fact* facts;  // what affects measurements, such as the driver; ends at a null key
  bool is_gpu;           // true for any device other than the host's CPU
  bool overlaps;         // guarantees that a stream makes progress while another is held
  int least_priority;    // smaller is a higher priority, so greatest <= 0 <= least
  int greatest_priority;
} sg_device_info;

// The flags that a gate shares with the host. Each changes from 0 to 1. Write them with release
// order, and read them with acquire order.
typedef struct sg_gate {
  uint32_t open;       // set by the host; the plugin sets the others
  uint32_t entered;    // the stream has reached the gate
  uint32_t timed_out;  // the gate was still closed `deadline_ns` after the stream reached it
  uint32_t left;       // the gate was entered and no longer holds; the plugin's last access
} sg_gate;

// A mark claims the next entry by incrementing `size` atomically. It then stores its value plus one
// in that entry, with release order.
typedef struct sg_log {
  uint32_t size;
  uint32_t entries[1023];
} sg_log;

typedef struct sg_plugin {
  uint32_t version;  // SG_PLUGIN_VERSION
  uint32_t size;     // sizeof(sg_plugin); fields beyond this size count as null
  const char* name;  // as in the device "name:0": lower-case letters, digits, '-' and '_'

  // ---- The core, all required. Only the three synchronize functions may wait for work.

  // Creates an in-order queue. `priority` is 0 by default, and may be out of range. Pass it to
  // your runtime unchanged, because the rule prio.clamp tests whether the runtime clamps it.
  sg_status (*stream_create)(int device, int priority, sg_stream** stream) SG_NOEXCEPT;
  // Pending work must still run, and events recorded on the stream must stay usable.
  void (*stream_destroy)(sg_stream* stream) SG_NOEXCEPT;
  // Calls `function(data)` once, after earlier work and before later work. If this call fails,
  // `function` must not be called.
  sg_status (*stream_enqueue)(sg_stream* stream, sg_host_function function, void* data) SG_NOEXCEPT;
  // Returns SG_OK if all work so far is done and its writes are visible to the host, and otherwise
  // SG_PENDING.
  sg_status (*stream_query)(sg_stream* stream) SG_NOEXCEPT;
  sg_status (*stream_synchronize)(sg_stream* stream) SG_NOEXCEPT;
  // Makes later work wait until the event's current record is complete. Recording the event again
  // does not affect this wait. The event may belong to another device.
  sg_status (*stream_wait)(sg_stream* stream, sg_event* event) SG_NOEXCEPT;

  // An event that was never recorded is complete.
  sg_status (*event_create)(int device, uint32_t flags, sg_event** event) SG_NOEXCEPT;
  // The event may be pending. Waits that are already queued must still take effect.
  void (*event_destroy)(sg_event* event) SG_NOEXCEPT;
  // Captures the stream's work so far, and replaces any earlier record. Must fail if the event and
  // the stream belong to different devices.
  sg_status (*event_record)(sg_event* event, sg_stream* stream) SG_NOEXCEPT;
  sg_status (*event_query)(sg_event* event) SG_NOEXCEPT;
  sg_status (*event_synchronize)(sg_event* event) SG_NOEXCEPT;

  // Waits for all work submitted so far to the device, including that of destroyed streams.
  sg_status (*device_synchronize)(int device) SG_NOEXCEPT;

  // ---- Description. From here on, everything may be null.

  // Returns a message for the error that this thread has just received. It must stay valid until
  // the thread's next call.
  const char* (*explain)(sg_status status)SG_NOEXCEPT;
  // Called before any other function, so initialize your driver here, and fail if there is none. If
  // null, there is one device.
  sg_status (*device_count)(int* count) SG_NOEXCEPT;
  // Should be fast, because devices are listed before every run. If null, the device is a CPU.
  sg_status (*describe)(int device, sg_device_info* info) SG_NOEXCEPT;
  // Returns the reason why this device lacks a capability that the table otherwise provides.
  // Returns null if the device has it, or if the plugin does not know the capability. A CPU device
  // without gates must run its work on the calling thread.
  const char* (*lacks)(int device, sg_capability capability)SG_NOEXCEPT;
  // How many operations a held stream can queue before a call blocks. 0 means 192, the minimum.
  int gate_depth;

  // ---- Capabilities. If a rule or case needs a function that is null, it is skipped.

  // Gives the device time between two records, which is negative if `stop` came first. Must not
  // wait. Must fail unless both events are timed, recorded and complete, and belong to one device.
  sg_status (*event_elapsed)(sg_event* start, sg_event* stop, double* nanoseconds) SG_NOEXCEPT;

  // Provide both or neither. Addresses must be aligned to 64 bytes. Work may be given any address
  // inside an allocated block.
  sg_status (*allocate)(int device, size_t bytes, sg_memory memory, void** address) SG_NOEXCEPT;
  void (*release)(int device, void* address, sg_memory memory) SG_NOEXCEPT;

  // Gives the stream's actual priority, within the range from `describe`.
  sg_status (*stream_priority)(sg_stream* stream, int* priority) SG_NOEXCEPT;

  // Gives the device's default stream, which is never destroyed. If null, an ordinary stream is
  // used instead.
  sg_status (*default_stream)(int device, sg_stream** stream) SG_NOEXCEPT;
  // Creates a stream that synchronizes with the default stream in both directions, like a blocking
  // stream in CUDA.
  sg_status (*stream_create_blocking)(int device, int priority, sg_stream** stream) SG_NOEXCEPT;

  // ---- Probe work, which runs in stream order. A host function replaces any that is null.

  // Launches an empty kernel or task. This is what every case means by "a launch".
  sg_status (*launch_empty)(sg_stream* stream) SG_NOEXCEPT;
  sg_status (*launch_spin)(sg_stream* stream, int64_t nanoseconds) SG_NOEXCEPT;
  // A GPU needs these two for the memory capability, because host functions cannot access its
  // memory.
  sg_status (*launch_fill)(sg_stream* stream, void* to, uint8_t value, size_t bytes) SG_NOEXCEPT;
  sg_status (*launch_copy)(sg_stream* stream, void* to, const void* from, size_t bytes) SG_NOEXCEPT;
  // The log may belong to another device.
  sg_status (*launch_mark)(sg_stream* stream, sg_log* log, uint32_t value) SG_NOEXCEPT;
  // Holds the stream until `gate->open` is set, or the deadline passes.
  sg_status (*launch_gate)(sg_stream* stream, sg_gate* gate, int64_t deadline_ns) SG_NOEXCEPT;
  // For gates that do not poll `open`. Called after the host sets `open`. It may be called more
  // than once, and also after `left` is set.
  void (*gate_opened)(int device, sg_gate* gate) SG_NOEXCEPT;
  // Allocates memory for gates and logs that kernels can access. The host uses it while kernels
  // run, and never releases it. Align it as for `allocate`. If null, ordinary memory is used.
  sg_status (*allocate_mailboxes)(int device, size_t bytes, void** address) SG_NOEXCEPT;
} sg_plugin;

// The only symbol that a plugin exports. Returns a table that stays valid until the process ends.
// It must not initialize a driver or start anything.
__attribute__((visibility("default"))) const sg_plugin* streamgauge_plugin(void) SG_NOEXCEPT;

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
