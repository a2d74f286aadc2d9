// Probe work: gates, logs, buffers, and the launches that use them.
#include <streamgauge/backend/relaxed_capture.h>
#include <streamgauge/buffer.h>
#include <streamgauge/error.h>
#include <streamgauge/event.h>
#include <streamgauge/gate.h>
#include <streamgauge/log.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "bindings.h"

namespace streamgauge::python {
namespace {

std::chrono::nanoseconds to_time(double seconds, const char* what) {
  constexpr double longest = 24 * 60 * 60;
  if (seconds >= 0 && seconds <= longest) {
    return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
  }
  throw Error{Cause::misuse, std::string{what} + " must be from 0 seconds to a day"};
}

template <class Integer>
Integer to_unsigned(std::int64_t value, const char* what) {
  if (std::in_range<Integer>(value)) return static_cast<Integer>(value);
  throw Error{Cause::misuse, std::string{what} + " must be from 0 to " +
                                 std::to_string(std::numeric_limits<Integer>::max())};
}

// The gates that Python has not yet opened or dropped. Guarded by the GIL.
std::set<Gate*> closed_gates;

void open(Gate& gate) {
  closed_gates.erase(&gate);
  gate.open();
}

// For cleanup, where a timeout must not hide another error.
void open_ignoring_timeout(Gate& gate) {
  try {
    open(gate);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

struct DropGate {
  void operator()(Gate* gate) const noexcept {
    open_ignoring_timeout(*gate);  // open it now, even if its destruction is deferred
    Dispose{}(gate);
  }
};

// A Buffer that tracks whether work still uses it, because Python may drop it at any time.
class TrackedBuffer : public Buffer {
 public:
  TrackedBuffer(Device device, std::size_t bytes, Memory memory)
      : Buffer{device, bytes, memory}, owner{device}, on_host{memory == Memory::host} {}

  void used_by(const Stream& stream) {
    const std::scoped_lock lock{mutex_};
    if (stream.interface().capturing()) {
      in_graph_ = true;
      return;
    }
    last_uses_.try_emplace(stream.id(), stream.device()).first->second.record(stream);
  }
  bool is_idle() const noexcept {
    if (in_graph_) return false;
    try {
      const RelaxedCapture relaxed{owner.backend()};
      return std::ranges::all_of(last_uses_, [](const auto& use) { return use.second.query(); });
    } catch (const Error&) {
      return false;  // ask again later
    }
  }

  const Device owner;
  const bool on_host;

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, Event> last_uses_;
  bool in_graph_ = false;  // a captured graph may be launched at any time
};

// Dropped buffers that are not freed yet. Guarded by the GIL. Never destroyed, because work may
// still use them when the process ends.
auto* const dropped = new std::list<std::unique_ptr<TrackedBuffer>>;

// Frees this buffer and earlier dropped ones if that is safe: their work must be done, and no gate
// may be closed, because cudaFree would wait for it.
struct DropBuffer {
  void operator()(TrackedBuffer* buffer) const noexcept {
    if (buffer != nullptr) dropped->emplace_back(buffer);
    if (must_not_free() || !std::ranges::all_of(closed_gates, &Gate::timed_out)) return;
    auto candidates = std::exchange(*dropped, {});
    {
      const WithoutGil released;
      candidates.remove_if([](const auto& one) { return one->is_idle(); });
    }
    dropped->splice(dropped->end(), candidates);
  }
};

TrackedBuffer* make_buffer(std::int64_t nbytes, const DeviceLike& device, bool host) {
  if (nbytes <= 0) throw Error{Cause::misuse, "a buffer needs at least 1 byte"};
  const Device chosen = to_device(device);
  DropBuffer{}(nullptr);
  const WithoutGil released;
  chosen.require(Capability::memory);
  return new TrackedBuffer{chosen, static_cast<std::size_t>(nbytes),
                           host ? Memory::host : Memory::device};
}

// The memory of a Buffer or an Allocation. Only a Buffer is tracked here, because the allocator has
// its own rules for reuse.
class Region {
 public:
  Region(const py::object& memory, const Stream& stream) {
    if (!py::isinstance<Device>(py::getattr(memory, "device", py::none{})) ||
        !py::hasattr(memory, "data_ptr")) {
      throw py::type_error{py::repr(memory).cast<std::string>() +
                           " is neither a Buffer nor an Allocation"};
    }
    require_same_backend(stream.device(), memory.attr("device").cast<Device>());
    data = std::bit_cast<void*>(memory.attr("data_ptr")().cast<std::uintptr_t>());
    if (data == nullptr)
      throw Error{Cause::misuse, "this allocation has been freed, so no work can use it"};
    size = memory.attr("nbytes").cast<std::size_t>();
    if (py::isinstance<TrackedBuffer>(memory)) buffer_ = memory.cast<TrackedBuffer*>();
  }

  void used_by(const Stream& stream) const {
    if (buffer_ != nullptr) buffer_->used_by(stream);
  }

  void* data;
  std::size_t size;

 private:
  TrackedBuffer* buffer_ = nullptr;
};

void fill(const Stream& stream, const py::object& memory, std::int64_t value) {
  const Region region{memory, stream};
  const WithoutGil released;
  stream.launch(probe::Fill{region.data, to_unsigned<std::uint8_t>(value, "a byte"), region.size});
  region.used_by(stream);
}

void copy(const Stream& stream, const py::object& destination, const py::object& source) {
  const Region to{destination, stream};
  const Region from{source, stream};
  if (to.data == from.data || to.size < from.size) {
    throw Error{Cause::misuse, "a copy of " + std::to_string(from.size) +
                                   " bytes needs a separate destination of at least that size"};
  }
  const WithoutGil released;
  stream.launch(probe::Copy{to.data, from.data, from.size});
  to.used_by(stream);
  from.used_by(stream);
}

void bind_gate(py::module_& module) {
  py::class_<Gate, std::unique_ptr<Gate, DropGate>>(
      module, "Gate", "Holds a stream until it is opened or dropped, or its `with` block ends.")
      .def(py::init([](const std::optional<Stream>& stream, double deadline) {
             const Stream held = or_current(stream);
             Gate* const gate = [&] {
               const WithoutGil released;
               return new Gate{held, to_time(deadline, "a deadline")};
             }();
             return *closed_gates.insert(gate).first;
           }),
           "stream"_a = py::none{},
           "deadline"_a = std::chrono::duration<double>{Gate::default_deadline}.count(),
           "The gate times out `deadline` seconds after the stream reaches it.")
      .def("open", &open,
           "Opens the gate. Raises GateTimeoutError if it has timed out, which invalidates "
           "anything observed behind it.")
      .def_property_readonly("entered", &Gate::entered, "Whether the stream has reached the gate.")
      .def_property_readonly("timed_out", &Gate::timed_out, "Whether the gate has timed out.")
      .def_static(
          "depth", [](const DeviceLike& device) { return Gate::depth(to_device(device)); },
          "device"_a = py::none{}, "How many operations can safely be queued behind a gate.")
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__", [](Gate& self, const py::args& exception) {
        exception.empty() || exception[0].is_none() ? open(self) : open_ignoring_timeout(self);
      });

  py::module_::import("atexit").attr("register")(py::cpp_function{[] {
    while (!closed_gates.empty()) open_ignoring_timeout(**closed_gates.begin());
  }});
}

}  // namespace

void bind_probe_work(py::module_& module, py::class_<Stream, Holder<Stream>>& stream) {
  const py::call_guard<WithoutGil> without_gil;
  bind_gate(module);

  py::class_<Log, Holder<Log>>(module, "Log", "Shows what has run, and in which order.")
      .def(py::init([](const DeviceLike& device) {
             const Device chosen = to_device(device);
             const WithoutGil released;
             return new Log{chosen};
           }),
           "device"_a = py::none{})
      .def(
          "mark",
          [](Log& self, const Stream& on, std::int64_t value) {
            self.mark(on, to_unsigned<std::uint16_t>(value, "a mark"));
          },
          "stream"_a, "value"_a, without_gil, "Launches work that appends a number to the log.")
      .def("entries", &Log::entries,
           "Returns the marks that have run, oldest first. Never blocks.");

  py::class_<TrackedBuffer, std::unique_ptr<TrackedBuffer, DropBuffer>>(
      module, "Buffer", py::buffer_protocol{}, "Uninitialized memory for fill and copy.")
      .def(py::init(&make_buffer), "nbytes"_a, "device"_a = py::none{}, py::kw_only{},
           "host"_a = false, "With host=True, memoryview and NumPy can access the memory.")
      .def_property_readonly(
          "nbytes", [](const TrackedBuffer& self) { return self.size(); }, "The size in bytes.")
      .def_readonly("device", &TrackedBuffer::owner, "The device that it was created for.")
      .def(
          "data_ptr",
          [](const TrackedBuffer& self) { return std::bit_cast<std::uintptr_t>(self.data()); },
          "Returns the address of the memory.")
      .def_buffer([](TrackedBuffer& self) {
        if (!self.on_host) throw Error{Cause::misuse, "the host cannot access it; pass host=True"};
        return py::buffer_info{reinterpret_cast<std::uint8_t*>(self.data()),
                               static_cast<py::ssize_t>(self.size())};
      });

  stream
      .def(
          "launch", [](const Stream& self) { self.launch(); }, without_gil,
          "Launches the device's empty kernel or task.")
      .def(
          "spin",
          [](const Stream& self, double seconds) {
            self.launch(probe::Spin{to_time(seconds, "a spin").count()});
          },
          "seconds"_a, without_gil, "Launches work that keeps the device busy for this long.")
      .def("fill", &fill, "memory"_a, "value"_a,
           "Launches work that sets every byte of a Buffer or an Allocation.")
      .def("copy", &copy, "destination"_a, "source"_a,
           "Launches work that copies all of one Buffer or Allocation to the start of another.");
}

}  // namespace streamgauge::python
