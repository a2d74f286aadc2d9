// The plugin's table. A stream is an in-order queue, a record is a marker, and a wait is a barrier.
#include <streamgauge/plugin.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "api.h"
#include "context.h"
#include "device.h"
#include "gates.h"
#include "host_functions.h"
#include "latest_event.h"
#include "stream.h"

struct sg_event {
  opencl::Context& context;
  bool timed;
  opencl::LatestEvent marker{};                // a queued barrier keeps its own reference
  std::shared_ptr<opencl::Flusher> flusher{};  // flushes the marker's queue
  std::atomic<bool> flushed{true};

  // Flushes the marker's queue if necessary, so that the marker will complete, and returns it.
  opencl::LatestEvent& submitted() {
    if (!flushed) {
      flusher->flush();
      flushed = true;
    }
    return marker;
  }
};

namespace opencl {
namespace {

thread_local const char* last_failure = nullptr;

// Adapts a function for the table, by turning its exceptions into a status.
template <auto function>
constexpr auto guarded = [](auto... arguments) noexcept -> sg_status {
  try {
    if constexpr (std::is_void_v<decltype(function(arguments...))>) {
      return function(arguments...), SG_OK;
    } else {
      return function(arguments...);
    }
  } catch (const Failure& failure) {
    last_failure = failure.what;
    return failure.code;
  } catch (...) {
    last_failure = "the host is out of memory or threads";
    return CL_OUT_OF_HOST_MEMORY;
  }
};

// ---- Streams

void stream_create(int device, int /*priority*/, sg_stream** stream) {
  *stream = Context::of(device).create_stream();
}

void stream_destroy(sg_stream* stream) noexcept { stream->context.destroy_stream(stream); }

// Runs a copy of `body` as a native kernel.
template <class Body>
void enqueue_native(Stream& stream, Body body) {
  static_assert(std::is_trivially_copyable_v<Body>);
  void(CL_CALLBACK* const run)(void*) = [](void* copy) { (*static_cast<Body*>(copy))(); };
  stream.enqueue("clEnqueueNativeKernel", clEnqueueNativeKernel, run, &body, sizeof body, 0,
                 nullptr, nullptr);
}

void stream_enqueue(sg_stream* stream, sg_host_function function, void* data) {
  if (stream->context.device.runs_host_code) {
    enqueue_native(*stream, [=] { function(data); });
    return stream->try_flush();  // the host may wait for it without calling the plugin
  }
  UserEvent done{stream->context.get()};
  const Event turn = stream->mark_and_wait(done);
  stream->try_flush();
  call_after(turn.get(), function, data, std::move(done));
}

sg_status stream_query(sg_stream* stream) { return stream->query() ? SG_OK : SG_PENDING; }

void stream_synchronize(sg_stream* stream) { stream->synchronize(); }

void stream_wait(sg_stream* stream, sg_event* event) {
  if (event->submitted().get() == nullptr) return;
  if (&event->context == &stream->context) return stream->wait(event->marker.get());
  // A barrier only accepts events of its own context, so the host relays another device's event.
  UserEvent relay{stream->context.get()};
  stream->wait(relay.get());
  call_after(event->marker.get(), nullptr, nullptr, std::move(relay));
}

// ---- Events

void event_create(int device, uint32_t flags, sg_event** event) {
  *event = new sg_event{Context::of(device), (flags & SG_EVENT_TIMED) != 0};
}

void event_destroy(sg_event* event) noexcept { delete event; }

void event_record(sg_event* event, sg_stream* stream) {
  check(&event->context == &stream->context ? CL_SUCCESS : CL_INVALID_CONTEXT,
        "the stream belongs to another device");
  event->marker.reset(stream->mark());
  event->flusher = stream->flusher();
  event->flushed = false;
}

sg_status event_query(sg_event* event) { return event->submitted().query() ? SG_OK : SG_PENDING; }

void event_synchronize(sg_event* event) { await(event->submitted().get()); }

sg_status event_elapsed(sg_event* start, sg_event* stop, double* nanoseconds) {
  check(&start->context == &stop->context ? CL_SUCCESS : CL_INVALID_CONTEXT,
        "each device has a clock of its own");
  const auto has_time = [](sg_event* e) { return e->timed && e->marker.get() != nullptr; };
  check(has_time(start) && has_time(stop) ? CL_SUCCESS : CL_INVALID_EVENT,
        "an event is untimed, or was never recorded");
  cl_ulong from = 0;
  cl_ulong to = 0;
  const bool started = end_time(start->submitted().get(), from);
  if (!end_time(stop->submitted().get(), to) || !started) return SG_PENDING;
  *nanoseconds = static_cast<double>(static_cast<std::int64_t>(to - from));
  return SG_OK;
}

// ---- Devices

void device_synchronize(int device) { Context::of(device).synchronize(); }

void device_count(int* count) { *count = static_cast<int>(Device::all().size()); }

// `overlaps` stays false, because OpenCL does not guarantee that queues overlap.
void describe(int index, sg_device_info* info) {
  const Device& device = Device::all()[index];
  info->name = device.name.c_str();
  info->facts = device.facts.data();
  info->is_gpu = !device.is_cpu;
}

const char* lacks(int index, sg_capability capability) noexcept {
  try {
    const Device& device = Device::all()[index];
    if (capability == SG_CAPABILITY_TIMING && !Context::of(index).markers_have_timestamps()) {
      return "this OpenCL driver's marker timestamps are missing or disagree with those of kernels";
    }
    if (capability == SG_CAPABILITY_MEMORY && !device.shares_memory()) {
      return "this OpenCL device has no fine-grained shared virtual memory";
    }
    if (capability == SG_CAPABILITY_CLOCK && !device.runs_host_code) {
      return "OpenCL C has no clock, so a kernel cannot run for a known time";
    }
    if (capability == SG_CAPABILITY_MARKS && !Context::of(index).has_mark_kernel()) {
      return "the host cannot see what a kernel of this OpenCL device writes until it has ended";
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): no reason to skip; the next call reports it
  }
  return nullptr;
}

// Device memory is coarse-grained. The host never accesses it, so it can stay on the device.
void allocate(int device, size_t bytes, sg_memory memory, void** address) {
  *address = Context::of(device).allocate(
      bytes, memory == SG_MEMORY_HOST ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
}

void release(int device, void* address, sg_memory /*memory*/) noexcept {
  clSVMFree(Context::of(device).get(), address);
}

sg_status allocate_mailboxes(int device, size_t bytes, void** address) {
  *address = Context::of(device).allocate_mailboxes(bytes);
  return *address != nullptr ? SG_OK : SG_DERIVE;
}

// ---- Probe work

void launch_empty(sg_stream* stream) { stream->context.launch_empty(*stream); }

// OpenCL C has no clock. A calibrated loop would drift with the GPU's frequency, and the drift
// would look like an error of the timer.
sg_status launch_spin(sg_stream* stream, int64_t nanoseconds) {
  if (!stream->context.device.runs_host_code) return SG_DERIVE;
  enqueue_native(*stream, [length = std::chrono::nanoseconds{nanoseconds}] {
    const auto start = std::chrono::steady_clock::now();
    while (std::chrono::steady_clock::now() - start < length) {
    }
  });
  return SG_OK;
}

// Some OpenCL versions reject a fill or a copy of zero bytes.
void launch_fill(sg_stream* stream, void* to, uint8_t value, size_t bytes) {
  if (bytes == 0) return launch_empty(stream);
  stream->enqueue("clEnqueueSVMMemFill", clEnqueueSVMMemFill, to, &value, sizeof value, bytes);
}

void launch_copy(sg_stream* stream, void* to, const void* from, size_t bytes) {
  if (bytes == 0) return launch_empty(stream);
  stream->enqueue("clEnqueueSVMMemcpy", clEnqueueSVMMemcpy, CL_FALSE, to, from, bytes);
}

sg_status launch_mark(sg_stream* stream, sg_log* log, uint32_t value) {
  return stream->context.launch_mark(*stream, log, value) ? SG_OK : SG_DERIVE;
}

void launch_gate(sg_stream* stream, sg_gate* gate, int64_t deadline_ns) {
  close_gate(stream->context.get(), *stream, gate, std::chrono::nanoseconds{deadline_ns});
}

// Flushes the work queued behind the gate before opening it, so that the work runs without gaps.
void gate_opened(int device, sg_gate* gate) noexcept {
  Context::of(device).flush_streams();
  open_gate(gate);
}

constexpr sg_plugin table{
    .version = SG_PLUGIN_VERSION,
    .size = sizeof(sg_plugin),
    .name = "opencl",
    .stream_create = guarded<stream_create>,
    .stream_destroy = stream_destroy,
    .stream_enqueue = guarded<stream_enqueue>,
    .stream_query = guarded<stream_query>,
    .stream_synchronize = guarded<stream_synchronize>,
    .stream_wait = guarded<stream_wait>,
    .event_create = guarded<event_create>,
    .event_destroy = event_destroy,
    .event_record = guarded<event_record>,
    .event_query = guarded<event_query>,
    .event_synchronize = guarded<event_synchronize>,
    .device_synchronize = guarded<device_synchronize>,
    .explain = [](sg_status /*status*/) noexcept { return last_failure; },
    .device_count = guarded<device_count>,
    .describe = guarded<describe>,
    .lacks = lacks,
    .event_elapsed = guarded<event_elapsed>,
    .allocate = guarded<allocate>,
    .release = release,
    .launch_empty = guarded<launch_empty>,
    .launch_spin = guarded<launch_spin>,
    .launch_fill = guarded<launch_fill>,
    .launch_copy = guarded<launch_copy>,
    .launch_mark = guarded<launch_mark>,
    .launch_gate = guarded<launch_gate>,
    .gate_opened = gate_opened,
    .allocate_mailboxes = guarded<allocate_mailboxes>,
};

}  // namespace
}  // namespace opencl

const sg_plugin* streamgauge_plugin() noexcept { return &opencl::table; }
