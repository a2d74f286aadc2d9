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

// The Event that Python sees. As in PyTorch, its first record can determine its device. It has a
// lock, so that racing threads cannot crash the interpreter.
class SharedEvent {
 public:
  SharedEvent(std::optional<Device> device, Timing timing, Waiting waiting)
      : timing_{timing}, waiting_{waiting} {
    if (device) short_call([&] { event_.emplace(*device, timing, waiting); });
  }

  static void record(SharedEvent& self, const Stream& stream) {
    self.locked([&] {
      if (!self.event_) self.event_.emplace(stream.device(), self.timing_, self.waiting_);
      self.event_->record(stream);
    });
  }
  static void make_wait(const Stream& stream, SharedEvent& self) {
    self.locked([&] {
      if (self.event_) stream.wait(*self.event_);
    });
  }
  static bool query(SharedEvent& self) {
    return short_call([&] { return self.done(&Event::query); });
  }
  static void synchronize(SharedEvent& self) {
    TaskRunner::refuse_inside("synchronize");
    if (!query(self)) wait_until([&] { return self.done(poll_event); }, self.waiting_);
    run_deferred();
  }

  double elapsed_time(SharedEvent& stop) {
    return short_call([&] {
      std::unique_lock first{mutex_, std::defer_lock};
      std::unique_lock second{stop.mutex_, std::defer_lock};
      this == &stop ? first.lock() : std::lock(first, second);
      // An event that has no device yet gets the same error as any other unrecorded event.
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
    return short_call([&] {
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
  return short_call([&] { return stream.query(); });
}

void synchronize(const Stream& stream) {
  wait_for(stream);
  run_deferred();
}

void enqueue(const Stream& stream, const py::function& function) {
  run_deferred();
  enqueue_function(stream, function.ptr());
}

// The `with` blocks that this thread is in.
thread_local std::list<StreamGuard> guards;
// The object that current_stream last returned on this thread. It is cached because creating a
// Python object is the most expensive part of the call.
thread_local Reference last_current;

py::object current_stream_object(const DeviceLike& device) {
  const Stream current =
      short_call([chosen = to_device(device)] { return current_stream(chosen); });
  if (!last_current ||
      &exact_instance<Stream>(last_current.get())->interface() != &current.interface()) {
    last_current = make_reference(py::cast(current, py::return_value_policy::copy).ptr());
  }
  return py::reinterpret_borrow<py::object>(last_current.get());
}

void leave(const Stream& /*stream*/, const py::args& /*exception*/) {
  if (guards.empty()) throw Error{Cause::misuse, "this thread is not inside `with stream:`"};
  last_current.reset();
  short_call([] { guards.pop_back(); });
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
    return "<Stream " + std::to_string(short_call([&] { return stream.id(); })) + ' ' + place + '>';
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
  if (py::object protocol = py::getattr(source, "__cuda_stream__", py::none{});
      !protocol.is_none()) {
    const py::tuple pair = PyCallable_Check(protocol.ptr()) != 0 ? protocol() : protocol;
    if (pair.size() != 2 || !py::int_{0}.equal(pair[0])) {
      throw py::type_error{"__cuda_stream__ must return (0, handle); only version 0 is supported"};
    }
    handle = pair[1];
  } else {  // PyTorch and CuPy versions that predate that protocol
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
  for (const char* name : {"device_index", "device_id"}) {  // used by PyTorch and CuPy
    if (where.is_none()) where = py::getattr(source, name, py::none{});
  }
  if (where.is_none()) {  // used by cuda.core
    where = py::getattr(py::getattr(source, "device", py::none{}), "device_id", py::none{});
  }
  const bool by_index = where.is_none() || py::isinstance<py::int_>(where);
  const Device device = by_index ? on_backend(Device{"cuda"}.backend(), where) : to_device(where);
  if (!device.backend().has_cuda_streams()) {
    throw Error{Cause::wrong_device, "a CUDA stream cannot belong to " + device.name()};
  }
  const auto stream = short_call(
      [&] { return device.backend().borrow_stream(device, std::bit_cast<void*>(handle)); });
  if (!stream) throw Error{Cause::unsupported, device.name() + " cannot borrow a stream"};
  // Keeps the owner alive as long as any handle exists, including the thread's current stream.
  return ExternalStream{
      Stream{{stream.get(), [stream, owner = make_reference(source.ptr())](StreamInterface*) {}}}};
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
           "Without a device, the event uses the device of its first record. With `blocking`, "
           "synchronize sleeps instead of spinning.")
      .def_property_readonly("device", &SharedEvent::device,
                             "The device, or None if it is not known yet.")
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
            SharedEvent::make_wait(or_current(stream), self);
          },
          "stream"_a = py::none{},
          "Makes a stream, by default the current one, wait for this event.")
      .def("query", &SharedEvent::query, "Whether the captured work is done. Never blocks.")
      .def("synchronize", &SharedEvent::synchronize, "Waits until the captured work is done.")
      .def("elapsed_time", &SharedEvent::elapsed_time, "end_event"_a,
           "Returns the device time from this event to another, in ms. Both must be complete.");
  FastMethod<SharedEvent::record>::install(event, "record");
  FastMethod<SharedEvent::query>::install(event, "query");
  FastMethod<SharedEvent::synchronize>::install(event, "synchronize");
}

void bind_stream(py::class_<Stream, Holder<Stream>>& stream) {
  stream
      .def(py::init([](const DeviceLike& device, int priority, bool blocking) {
             const Device chosen = to_device(device);
             const WithoutGil released;
             return Stream{chosen, {.priority = priority, .blocking = blocking}};
           }),
           "device"_a = py::none{}, "priority"_a = 0, py::kw_only{}, "blocking"_a = false,
           "A smaller number is a higher priority. With `blocking`, the stream synchronizes with "
           "the default stream.")
      .def_property_readonly("device", &Stream::device, "The device that runs its work.")
      .def_property_readonly(
          "priority",
          [](const Stream& self) { return short_call([&] { return self.priority(); }); },
          "The priority, clamped to the device's range.")
      .def_property_readonly(
          "stream_id", [](const Stream& self) { return short_call([&] { return self.id(); }); },
          "An id that is never reused within the process.")
      .def_property_readonly("cuda_stream", &cuda_handle, "The cudaStream_t, on CUDA.")
      .def(
          "__cuda_stream__", [](const Stream& self) { return std::pair{0, cuda_handle(self)}; },
          "The version of the CUDA stream protocol, and the cudaStream_t.")
      .def("query", &query,
           "Whether all work so far is done. Never blocks. Raises any host function's exception.")
      .def("synchronize", &synchronize,
           "Waits for all work submitted so far. Raises any host function's exception.")
      .def("wait_event", &SharedEvent::make_wait, "event"_a,
           "Makes later work wait until the event's current record is complete.")
      .def(
          "wait_stream",
          [](const Stream& self, const Stream& other) { short_call([&] { self.wait(other); }); },
          "stream"_a, "Makes later work wait for all work submitted so far to another stream.")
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
           "Calls a function in stream order, on another thread. It must not call the runtime.")
      .def("__enter__",
           [](const py::object& self) {
             short_call([&chosen = self.cast<const Stream&>()] { guards.emplace_back(chosen); });
             return self;
           })
      .def("__exit__", &leave)
      .def("__eq__", &Stream::operator==, py::is_operator{})
      .def("__hash__", [](const Stream& self) { return std::hash<void*>{}(self.native_handle()); })
      .def("__repr__", &describe);
  FastMethod<query>::install(stream, "query");
  FastMethod<synchronize>::install(stream, "synchronize");
  FastMethod<SharedEvent::make_wait>::install(stream, "wait_event");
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
           "Wraps a raw handle, or an object with __cuda_stream__, which it keeps alive. The "
           "device defaults to the object's device, or else to the current GPU.");

  module.def("current_stream", &current_stream_object, "device"_a = py::none{},
             "Returns this thread's current stream on a device.");
  module.def(
      "default_stream",
      [](const DeviceLike& device) {
        return short_call([chosen = to_device(device)] { return default_stream(chosen); });
      },
      "device"_a = py::none{}, "Returns a device's default stream, on which every thread starts.");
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
