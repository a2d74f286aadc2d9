// Stream and Event, under the names that torch.cuda uses.
#include <streamgauge/backend/task_runner.h>
#include <streamgauge/error.h>
#include <streamgauge/event.h>
#include <streamgauge/guard.h>

#include <bit>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>

#include "bindings.h"
#include "fast_method.h"
#include "waiting.h"

namespace streamgauge::python {
namespace {

// An Event as Python needs it. As in PyTorch, it can leave the choice of device to its first
// record. And it has a lock, so that threads which race to use it cannot crash the interpreter.
class SharedEvent {
 public:
  SharedEvent(std::optional<Device> device, Timing timing, Waiting waiting)
      : timing_{timing}, waiting_{waiting} {
    if (device) briefly([&] { event_.emplace(*device, timing, waiting); });
  }

  static void record(SharedEvent& self, const Stream& stream) {
    self.locked([&] {
      if (!self.event_) self.event_.emplace(stream.device(), self.timing_, self.waiting_);
      self.event_->record(stream);
    });
  }
  static void hold_back(const Stream& stream, SharedEvent& self) {
    self.locked([&] {
      if (self.event_) stream.wait(*self.event_);
    });
  }
  static bool query(SharedEvent& self) {
    return briefly([&] { return self.done(&Event::query); });
  }
  static void synchronize(SharedEvent& self) {
    TaskRunner::refuse_inside("synchronize");
    if (!query(self)) wait_until([&] { return self.done(has_come); }, self.waiting_);
    tidy_up();
  }

  double elapsed_time(SharedEvent& stop) {
    return briefly([&] {
      std::unique_lock first{mutex_, std::defer_lock};
      std::unique_lock second{stop.mutex_, std::defer_lock};
      this == &stop ? first.lock() : std::lock(first, second);
      // One that has no device yet is refused as any unrecorded event is.
      const auto& either = event_ ? event_ : stop.event_;
      const Device device = either ? either->device() : current_device();
      const auto of = [&](const SharedEvent& e) {
        return e.event_ ? *e.event_ : Event{device, e.timing_};
      };
      return std::chrono::duration<double, std::milli>{elapsed(of(*this), of(stop))}.count();
    });
  }
  std::optional<Device> device() {
    return locked([&] { return event_ ? std::optional{event_->device()} : std::nullopt; });
  }

 private:
  template <class Call>
  std::invoke_result_t<Call> locked(Call call) {
    return briefly([&] {
      const std::scoped_lock lock{mutex_};
      return call();
    });
  }
  bool done(auto ask) {
    const std::scoped_lock lock{mutex_};
    return !event_ || std::invoke(ask, *event_);
  }

  const Timing timing_;
  const Waiting waiting_;
  std::mutex mutex_;
  std::optional<Event> event_;
};

bool query(const Stream& stream) {
  return briefly([&] { return stream.query(); });
}

void synchronize(const Stream& stream) {
  wait_for(stream);
  tidy_up();
}

void enqueue(const Stream& stream, const py::function& function) {
  tidy_up();
  enqueue_function(stream, function.ptr());
}

// The `with` blocks that this thread is in.
thread_local std::list<StreamGuard> guards;
// What current_stream last gave this thread, since making an object costs more than all the rest.
thread_local Reference last_current;

py::object current_stream_object(const DeviceLike& device) {
  const Stream current = briefly([chosen = to_device(device)] { return current_stream(chosen); });
  if (!last_current || &exactly<Stream>(last_current.get())->interface() != &current.interface()) {
    last_current = refer_to(py::cast(current, py::return_value_policy::copy).ptr());
  }
  return py::reinterpret_borrow<py::object>(last_current.get());
}

void leave(const Stream& /*stream*/, const py::args& /*exception*/) {
  if (guards.empty()) throw Error{Cause::misuse, "this thread is not inside `with stream:`"};
  last_current.reset();
  briefly([] { guards.pop_back(); });
}

std::uintptr_t cuda_handle(const Stream& stream) {
  if (stream.device().backend().has_cuda_streams()) {
 return std::bit_cast<std::uintptr_t>(stream.native_handle());
}
  throw py::attribute_error{"a stream of " + stream.device().name() + " is not a CUDA stream"};
}

std::string describe(const Stream& stream) {
  const std::string place = "on " + stream.device().name();
  try {
    return "<Stream " + std::to_string(briefly([&] { return stream.id(); })) + ' ' + place + '>';
  } catch (const Error& error) {
    if (error.cause() != Cause::misuse) throw;
    return "<Stream " + place + ", during a capture>";
  }
}

struct ExternalStream : Stream {
  explicit ExternalStream(Stream stream) : Stream{std::move(stream)} {}
};

std::uintptr_t handle_of(const py::object& source) {
  py::object handle = source;
  if (py::object offer = py::getattr(source, "__cuda_stream__", py::none{}); !offer.is_none()) {
    const py::tuple pair = PyCallable_Check(offer.ptr()) != 0 ? offer() : offer;
    if (pair.size() != 2 || !py::int_{0}.equal(pair[0])) {
      throw py::type_error{"__cuda_stream__ must give (0, handle); no other version is known"};
    }
    handle = pair[1];
  } else {  // releases of PyTorch and CuPy from before that protocol
    handle = py::getattr(source, "cuda_stream", py::getattr(source, "ptr", source));
  }
  try {
    return py::cast<std::uintptr_t>(handle);
  } catch (const py::cast_error&) {
    throw py::type_error{py::repr(source).cast<std::string>() +
                         " is not a CUDA stream; give one with __cuda_stream__, or its handle"};
  }
}

ExternalStream borrow(const py::object& source, const DeviceLike& given) {
  const std::uintptr_t handle = handle_of(source);
  if (py::isinstance<Stream>(source)) return ExternalStream{source.cast<Stream>()};

  py::object where = given;
  for (const char* name : {"device_index", "device_id"}) {  // PyTorch's and CuPy's
    if (where.is_none()) where = py::getattr(source, name, py::none{});
  }
  if (where.is_none()) {  // cuda.core's
    where = py::getattr(py::getattr(source, "device", py::none{}), "device_id", py::none{});
  }
  const bool by_index = where.is_none() || py::isinstance<py::int_>(where);
  const Device device = by_index ? on_backend(Device{"cuda"}.backend(), where) : to_device(where);
  if (!device.backend().has_cuda_streams()) {
    throw Error{Cause::wrong_device, "a CUDA stream cannot belong to " + device.name()};
  }
  const auto stream = briefly([&] { return device.backend().borrow_stream(device, std::bit_cast<void*>(handle)); });
  if (!stream) throw Error{Cause::unsupported, device.name() + " cannot borrow a stream"};
  // The owner lives as long as any handle does, such as the thread's current stream.
  return ExternalStream{Stream{{stream.get(), [stream, owner = refer_to(source.ptr())](StreamInterface*) {}}}};
}

void bind_event(py::class_<SharedEvent, Holder<SharedEvent>>& event) {
  event
      .def(py::init([](const DeviceLike& device, bool enable_timing, bool blocking) {
             return new SharedEvent{
                 device.is_none() ? std::nullopt : std::optional{to_device(device)},
                 enable_timing ? Timing::on : Timing::off,
                 blocking ? Waiting::block : Waiting::spin};
           }),
           "device"_a = py::none{}, py::kw_only{}, "enable_timing"_a = false, "blocking"_a = false,
           "Without a device, it takes that of its first record. With `blocking`, synchronize "
           "sleeps at once, to spare a core.")
      .def_property_readonly("device", &SharedEvent::device, "None until it has one.")
      .def(
          "record",
          [](SharedEvent& self, const std::optional<Stream>& stream) {
            SharedEvent::record(self, or_current(stream));
          },
          "stream"_a = py::none{},
          "Captures the work submitted so far to a stream, by default the current one.")
      .def(
          "wait",
          [](SharedEvent& self, const std::optional<Stream>& stream) {
            SharedEvent::hold_back(or_current(stream), self);
          },
          "stream"_a = py::none{}, "Makes a stream, by default the current one, wait for this.")
      .def("query", &SharedEvent::query, "Whether the captured work is done. Never blocks.")
      .def("synchronize", &SharedEvent::synchronize, "Waits until the captured work is done.")
      .def("elapsed_time", &SharedEvent::elapsed_time, "end_event"_a,
           "Milliseconds on the device from this event to another. Both must be complete.");
  Shortcut<SharedEvent::record>::install(event, "record");
  Shortcut<SharedEvent::query>::install(event, "query");
  Shortcut<SharedEvent::synchronize>::install(event, "synchronize");
}

void bind_stream(py::class_<Stream, Holder<Stream>>& stream) {
  stream
      .def(py::init([](const DeviceLike& device, int priority, bool blocking) {
             const Device chosen = to_device(device);
             const WithoutGil released;
             return Stream{chosen, {.priority = priority, .blocking = blocking}};
           }),
           "device"_a = py::none{}, "priority"_a = 0, py::kw_only{}, "blocking"_a = false,
           "A smaller priority is more urgent. `blocking` orders it against the default stream.")
      .def_property_readonly("device", &Stream::device, "The device that runs its work.")
      .def_property_readonly(
          "priority", [](const Stream& self) { return briefly([&] { return self.priority(); }); },
          "As clamped to the device's range.")
      .def_property_readonly(
          "stream_id", [](const Stream& self) { return briefly([&] { return self.id(); }); },
          "Never reused within the process.")
      .def_property_readonly("cuda_stream", &cuda_handle, "The cudaStream_t, on CUDA.")
      .def(
          "__cuda_stream__", [](const Stream& self) { return std::pair{0, cuda_handle(self)}; },
          "The version of the CUDA stream protocol, and the cudaStream_t.")
      .def("query", &query,
           "Whether all work so far is done. Never blocks. Raises what a host function raised.")
      .def("synchronize", &synchronize,
           "Waits for all work submitted so far, and raises what a host function raised.")
      .def("wait_event", &SharedEvent::hold_back, "event"_a,
           "Holds back later work until the event's present record is complete.")
      .def(
          "wait_stream",
          [](const Stream& self, const Stream& other) { briefly([&] { self.wait(other); }); },
          "stream"_a, "Holds back later work until another stream's work so far is done.")
      .def(
          "record_event",
          [](const Stream& self, SharedEvent* event) {
            const py::object result =
                event == nullptr ? py::type::of<SharedEvent>()() : py::cast(event);
            SharedEvent::record(result.cast<SharedEvent&>(), self);
            return result;
          },
          "event"_a = py::none{}, "Records an event, by default a new one, and returns it.")
      .def("enqueue", &enqueue, "function"_a,
           "Calls a function in stream order, on another thread. It may not call the runtime.")
      .def("__enter__",
           [](const py::object& self) {
             briefly([&chosen = self.cast<const Stream&>()] { guards.emplace_back(chosen); });
             return self;
           })
      .def("__exit__", &leave)
      .def("__eq__", &Stream::operator==, py::is_operator{})
      .def("__hash__", [](const Stream& self) { return std::hash<void*>{}(self.native_handle()); })
      .def("__repr__", &describe);
  Shortcut<query>::install(stream, "query");
  Shortcut<synchronize>::install(stream, "synchronize");
  Shortcut<SharedEvent::hold_back>::install(stream, "wait_event");
}

}  // namespace

py::class_<Stream, Holder<Stream>> bind_streams(py::module_& module) {
  py::class_<Stream, Holder<Stream>> stream{
      module, "Stream",
      "An in-order queue of work. `with stream:` makes it and its device current."};
  py::class_<SharedEvent, Holder<SharedEvent>> event{module, "Event", "A point in a stream."};
  bind_stream(stream);
  bind_event(event);
  py::class_<ExternalStream, Stream, Holder<ExternalStream>>(module, "ExternalStream",
                                                             "Another library's CUDA stream.")
      .def(py::init(&borrow), "stream"_a, "device"_a = py::none{},
           "From an object with __cuda_stream__, which it keeps alive, or from a raw handle. The "
           "device is by default the object's own, or else the current GPU.");

  module.def("current_stream", &current_stream_object, "device"_a = py::none{},
             "This thread's current stream on a device.");
  module.def(
      "default_stream",
      [](const DeviceLike& device) {
        return briefly([chosen = to_device(device)] { return default_stream(chosen); });
      },
      "device"_a = py::none{}, "The stream on which every thread starts.");
  module.def(
      "set_stream",
      [](const Stream& chosen) {
        last_current.reset();
        set_current_device(chosen.device());
        set_current_stream(chosen);
      },
      "stream"_a, py::call_guard<WithoutGil>{},
      "Makes a stream and its device current in this thread.");
  return stream;
}

}  // namespace streamgauge::python
