// All that a plugin needs: a shared library that defines `streamgauge_plugin`, and links nothing of
// streamgauge's, is a back end. Plain C99, or C++. docs/reference/plugins.md has a tutorial.
//
// Calls go straight through, and nothing is repaired: what the functions below do is what gets
// measured and checked. They are called from any thread, several at once, but never from inside a
// host function; `event_record` has its event to itself. None may throw.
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

// Rises with each addition to this header. Structures only ever grow at their ends, so a plugin of
// an older version keeps loading; one of a newer version is refused.
#define SG_PLUGIN_VERSION 1

// One of these three, or else an error code of the plugin's own, which users get to see.
typedef int32_t sg_status;
#define SG_OK 0
// From a query, or `event_elapsed`: the work is not done yet.
#define SG_PENDING INT32_MAX
// From probe work, or `allocate_mailboxes`: this once, do as if the function were null.
#define SG_DERIVE (INT32_MAX - 1)

// The plugin defines these two as it likes. The runtime only passes their addresses on.
typedef struct sg_stream sg_stream;
typedef struct sg_event sg_event;

// May block, and never calls the plugin.
typedef void (*sg_host_function)(void* data) SG_NOEXCEPT;

// Flags of `event_create`.
#define SG_EVENT_TIMED 1U     // it takes the time when its stream reaches it
#define SG_EVENT_BLOCKING 2U  // a hint that `event_synchronize` should sleep, not spin

typedef enum sg_memory {
  SG_MEMORY_DEVICE,
  SG_MEMORY_HOST,  // the host may read and write it, while no work is doing so
} sg_memory;

typedef enum sg_capability {
  SG_CAPABILITY_GATES,   // a call returns while its stream is held: work is asynchronous
  SG_CAPABILITY_TIMING,  // timed events
  SG_CAPABILITY_MEMORY,  // `allocate`
  SG_CAPABILITY_CLOCK,   // a spin runs on the device itself, and lasts no longer than asked
  SG_CAPABILITY_MARKS,   // `launch_mark` does not leave the device's own logs to host functions
} sg_capability;

typedef struct sg_fact {
  const char* key;
  const char* value;
} sg_fact;

// Arrives zeroed. Whatever it points to must last as long as the process.
typedef struct sg_device_info {
  const char* name;
  const sg_fact* facts;  // what changes a measurement, such as a driver; a null key ends them
  bool is_gpu;           // or any other device that is not the host's CPU
  bool overlaps;         // a promise that one stream progresses while another is held
  int least_priority;    // smaller is more urgent, so greatest <= 0 <= least
  int greatest_priority;
} sg_device_info;

// The words through which a gate and the host talk. Each goes from 0 to 1; write with release
// order, and read with acquire order.
typedef struct sg_gate {
  uint32_t open;       // set by the host; the others are the plugin's to set
  uint32_t entered;    // the stream has reached the gate
  uint32_t timed_out;  // the gate gave way, `deadline_ns` after that, and was not open
  uint32_t left;       // the plugin's last access, once the gate is entered and no longer holds
} sg_gate;

// A mark takes the next entry by incrementing `size` atomically, and then stores its value plus one
// there, with release order.
typedef struct sg_log {
  uint32_t size;
  uint32_t entries[1023];
} sg_log;

typedef struct sg_plugin {
  uint32_t version;  // SG_PLUGIN_VERSION
  uint32_t size;     // sizeof(sg_plugin); whatever lies beyond counts as null
  const char* name;  // as in the device "name:0": lower-case letters, digits, '-' and '_'

  // ---- The core, all required. Only the three synchronize functions may wait for work.

  // An in-order queue. `priority` is 0 unless a user chose one; clamp it to the device's range.
  sg_status (*stream_create)(int device, int priority, sg_stream** stream) SG_NOEXCEPT;
  // Work that is pending still runs, and events that were recorded here stay usable.
  void (*stream_destroy)(sg_stream* stream) SG_NOEXCEPT;
  // Calls `function(data)` once, after earlier work and before later work; never if this fails.
  sg_status (*stream_enqueue)(sg_stream* stream, sg_host_function function, void* data) SG_NOEXCEPT;
  // SG_OK if all work so far is done and the host can see what it wrote, else SG_PENDING.
  sg_status (*stream_query)(sg_stream* stream) SG_NOEXCEPT;
  sg_status (*stream_synchronize)(sg_stream* stream) SG_NOEXCEPT;
  // Holds back later work until the event's present record is complete, whatever is recorded
  // afterwards. The event may be another device's.
  sg_status (*stream_wait)(sg_stream* stream, sg_event* event) SG_NOEXCEPT;

  // An event that was never recorded is complete.
  sg_status (*event_create)(int device, uint32_t flags, sg_event** event) SG_NOEXCEPT;
  // It may be pending, and waits on it still hold.
  void (*event_destroy)(sg_event* event) SG_NOEXCEPT;
  // Captures the stream's work so far, in place of any earlier record. Fails across devices.
  sg_status (*event_record)(sg_event* event, sg_stream* stream) SG_NOEXCEPT;
  sg_status (*event_query)(sg_event* event) SG_NOEXCEPT;
  sg_status (*event_synchronize)(sg_event* event) SG_NOEXCEPT;

  // Waits for all work so far on the device, in destroyed streams too.
  sg_status (*device_synchronize)(int device) SG_NOEXCEPT;

  // ---- Description. From here on, everything may be null.

  // Words for the error that this thread has just been given, good until its next call.
  const char* (*explain)(sg_status status)SG_NOEXCEPT;
  // Called before any other function, so start a driver here. Fail if there is none. Null: one.
  sg_status (*device_count)(int* count) SG_NOEXCEPT;
  // Should be quick, since devices are listed before every run. Null: a CPU.
  sg_status (*describe)(int device, sg_device_info* info) SG_NOEXCEPT;
  // Why this device lacks what the table would otherwise give it; else null, as for any capability
  // that the plugin does not know. A CPU device without gates must run its work in the caller.
  const char* (*lacks)(int device, sg_capability capability)SG_NOEXCEPT;
  // How many operations a held stream can queue before a call blocks. 0: 192, which is the least.
  int gate_depth;

  // ---- Capabilities. A rule or case that needs one that is null is skipped.

  // Device time between two records; negative if `stop` came first. Does not wait, and fails unless
  // both are complete, timed records of one device.
  sg_status (*event_elapsed)(sg_event* start, sg_event* stop, double* nanoseconds) SG_NOEXCEPT;

  // Both or neither. Addresses are aligned to 64 bytes, and work may be given any inside a block.
  sg_status (*allocate)(int device, size_t bytes, sg_memory memory, void** address) SG_NOEXCEPT;
  void (*release)(int device, void* address, sg_memory memory) SG_NOEXCEPT;

  // The priority that the stream really has, within the range that `describe` gives.
  sg_status (*stream_priority)(sg_stream* stream, int* priority) SG_NOEXCEPT;

  // The device's own default stream, which is never destroyed. Null: an ordinary stream serves.
  sg_status (*default_stream)(int device, sg_stream** stream) SG_NOEXCEPT;
  // A stream that is ordered against that one, both ways, as CUDA's are unless non-blocking.
  sg_status (*stream_create_blocking)(int device, int priority, sg_stream** stream) SG_NOEXCEPT;

  // ---- Probe work. Each takes its turn in the stream; a host function stands in for a null one.

  // An empty kernel or task: what every case means by "a launch".
  sg_status (*launch_empty)(sg_stream* stream) SG_NOEXCEPT;
  sg_status (*launch_spin)(sg_stream* stream, int64_t nanoseconds) SG_NOEXCEPT;
  // A GPU has no memory capability without these two, since host functions cannot reach its memory.
  sg_status (*launch_fill)(sg_stream* stream, void* to, uint8_t value, size_t bytes) SG_NOEXCEPT;
  sg_status (*launch_copy)(sg_stream* stream, void* to, const void* from, size_t bytes) SG_NOEXCEPT;
  // The log may be another device's.
  sg_status (*launch_mark)(sg_stream* stream, sg_log* log, uint32_t value) SG_NOEXCEPT;
  // Holds the stream until `gate->open` is set, or the deadline passes.
  sg_status (*launch_gate)(sg_stream* stream, sg_gate* gate, int64_t deadline_ns) SG_NOEXCEPT;
  // For a gate that does not poll `open`: called after that is set, maybe again, and after `left`.
  void (*gate_opened)(int device, sg_gate* gate) SG_NOEXCEPT;
  // Memory for gates and logs, if kernels are to reach them. The host uses it while they run, and
  // it is never released. Aligned as for `allocate`. Null: ordinary memory.
  sg_status (*allocate_mailboxes)(int device, size_t bytes, void** address) SG_NOEXCEPT;
} sg_plugin;

// The plugin's one symbol. Returns a table that lasts as long as the process, and starts nothing.
__attribute__((visibility("default"))) const sg_plugin* streamgauge_plugin(void) SG_NOEXCEPT;

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
