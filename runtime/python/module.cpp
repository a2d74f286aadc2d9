// The module itself: its exceptions, its devices and its submodules.
#include <streamgauge/backend/interface.h>
#include <streamgauge/error.h>

#include <exception>
#include <map>
#include <string_view>
#include <utility>

#include "bindings.h"
#include "waiting.h"

namespace streamgauge::python {
namespace {

auto& submodules() {
  static std::map<std::string, void (*)(py::module_&)> all;
  return all;
}

// These are non-owning handles, because they must not be released after the interpreter has exited.
py::handle base_exception;
std::map<Cause, py::handle> exceptions;

void bind_exceptions(py::module_& module) {
  const auto add = [&](const std::string& name, const py::object& bases, const char* doc) {
    const py::dict attributes{"native_code"_a = 0};
    const py::handle type = PyErr_NewExceptionWithDoc(("streamgauge." + name).c_str(), doc,
                                                      bases.ptr(), attributes.ptr());
    module.add_object(name.c_str(), type);
    return type;
  };
  base_exception = add("Error", py::make_tuple(py::handle{PyExc_RuntimeError}),
                       "A failure of the runtime. `native_code` is the native API's code, or 0.");
  const py::object plain = py::make_tuple(base_exception);
  const py::object value = py::make_tuple(base_exception, py::handle{PyExc_ValueError});
  const py::object memory = py::make_tuple(base_exception, py::handle{PyExc_MemoryError});
  exceptions = {
      {Cause::bad_device, add("BadDeviceError", value, "There is no such back end or index.")},
      {Cause::unavailable, add("UnavailableError", plain, "The back end has no device here.")},
      {Cause::unsupported, add("UnsupportedError", plain, "The device lacks a capability.")},
      {Cause::misuse, add("MisuseError", value, "The call breaks its contract.")},
      {Cause::not_timed, add("NotTimedError", value, "The event was created without timing.")},
      {Cause::not_recorded, add("NotRecordedError", value, "The event was never recorded.")},
      {Cause::not_ready, add("NotReadyError", plain, "The event is still pending.")},
      {Cause::wrong_device,
       add("WrongDeviceError", value, "The objects belong to different devices.")},
      {Cause::gate_timeout, add("GateTimeoutError", plain, "A gate timed out.")},
      {Cause::out_of_memory, add("OutOfMemoryError", memory, "The allocator found no memory.")},
  };
}

py::str to_python_message(std::string_view message) {
  const py::object text = py::bytes{message}.attr("decode")("utf-8", "replace");
  return text.attr("replace")("Timing::on", "enable_timing=True");
}

// If a Python host function raised, this raises its original exception again, with a note that
// lists all the failures.
void raise_error(const Error& error) {
  const py::str message = to_python_message(error.what());
  try {
    std::rethrow_if_nested(error);
  } catch (const PythonError& raised) {
    const py::object attributes = py::handle{raised.exception.get()}.attr("__dict__");
    attributes.attr("setdefault")("__notes__", py::list{}).attr("append")(message);
    return raised.restore();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the message already includes its text
  }
  const auto known = exceptions.find(error.cause());
  const py::handle type = known == exceptions.end() ? base_exception : known->second;
  const py::object exception = type(message);
  exception.attr("native_code") = error.native_code();
  py::set_error(type, exception);
}

void translate(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const Error& error) {
    raise_error(error);
  } catch (const PythonError& raised) {
    raised.restore();
  }
}

Capability to_capability(const std::string& name) {
  static const std::map<std::string, Capability> all{
      {"blocking_streams", Capability::blocking_streams},
      {"gates", Capability::gates},
      {"memory", Capability::memory},
      {"overlap", Capability::overlap},
      {"priorities", Capability::priorities},
      {"timing", Capability::timing}};
  if (const auto found = all.find(name); found != all.end()) return found->second;
  std::string names;
  for (const auto& entry : all) names += (names.empty() ? "" : ", ") + entry.first;
  throw Error{Cause::misuse, "no capability is named '" + name + "'; choose one of " + names};
}

py::dict describe(Device device) {
  const DeviceInfo info = short_call([&] { return device.info(); });
  py::dict facts{"name"_a = info.name, "is_gpu"_a = info.is_gpu};
  for (const auto& [key, value] : info.facts) facts[key.c_str()] = value;
  return facts;
}

// Makes pybind11's classes in a module raise TypeError where they would crash the process.
void harden_classes(const py::module_& module) {
  for (const auto [name, value] : py::dict{module.attr("__dict__")}) {
    if (!PyType_Check(value.ptr())) continue;
    auto* const info = py::detail::get_type_info(reinterpret_cast<PyTypeObject*>(value.ptr()));
    if (info == nullptr) continue;
    // pybind11 calls this only for an object whose __init__ has not run, and would then use the
    // uninitialized memory.
    info->operator_new = [](std::size_t) -> void* {
      throw py::type_error{"this object is not initialized; call super().__init__() first"};
    };
    // With pickle protocols 0 and 1, the default would throw a C++ exception through Python.
    const auto refuse = [message = "cannot pickle or copy a " + name.cast<std::string>()](
                            const py::handle& /*self*/) { throw py::type_error{message}; };
    value.attr("__reduce__") = py::cpp_function{refuse, py::is_method{value}};
  }
}

void bind_devices(py::module_& module) {
  py::class_<Device>(module, "Device", "A device that exists, such as 'cuda:1' or 'host:0'.")
      .def(py::init([](const DeviceLike& name) { return to_device(name); }), "name"_a,
           "A name without an index means index 0.")
      .def(py::init<std::string_view, std::int64_t>(), "backend"_a, "index"_a)
      .def_property_readonly("name", &Device::name, "The full name, such as 'cuda:1'.")
      .def_property_readonly(
          "backend", [](Device self) { return self.backend().name(); },
          "The back end, such as 'cuda'.")
      .def_property_readonly("index", &Device::index, "The device's index within its back end.")
      .def("info", &describe, "Returns the model name, whether it is a GPU, and other properties.")
      .def(
          "priority_range",
          [](Device self) {
            const auto [least, greatest] = self.priority_range();
            return std::pair{least, greatest};
          },
          py::call_guard<WithoutGil>{}, "Returns the lowest and the highest stream priority.")
      .def(
          "lacks",
          [](Device self, const std::string& name) { return self.lacks(to_capability(name)); },
          "capability"_a, py::call_guard<WithoutGil>{},
          "Returns why the device lacks a capability, such as 'gates', or None if it has it.")
      .def("__eq__", &Device::operator==, py::is_operator{})
      .def("__hash__", [](Device self) { return py::hash(py::str{self.name()}); })
      .def("__str__", &Device::name)
      .def("__repr__", [](Device self) { return "Device('" + self.name() + "')"; });

  module.def(
      "load_plugin",
      [](const py::object& path) {
        const auto file = py::module_::import("os").attr("fsencode")(path).cast<std::string>();
        const WithoutGil released;
        return load_plugin(file);
      },
      "path"_a, "Loads a plugin permanently, and returns the name of its back end.");
  module.def("backend_names", &backend_names,
             "Returns all back ends in order of preference, including those without a device.");
  module.def(
      "devices", &devices, "backend"_a, py::call_guard<WithoutGil>{},
      "Returns a back end's devices. Raises UnavailableError with the reason if it has none.");
  module.def(
      "current_device", [] { return short_call(current_device); },
      "Returns this thread's current device. Initially that is a GPU, or host:0 if there is none.");
  module.def(
      "set_device",
      [](const DeviceLike& device) {
        short_call([chosen = to_device(device)] { set_current_device(chosen); });
      },
      "device"_a, "Makes a device current in this thread.");
  module.def(
      "synchronize",
      [](const DeviceLike& device) {
        wait_for(to_device(device));
        run_deferred();
      },
      "device"_a = py::none{},
      "Waits for all work submitted so far to a device. Raises any host function's exception.");
}

}  // namespace

Device on_backend(Backend& backend, const py::handle& index) {
  if (index.is_none() || index.equal(py::int_{-1})) return Device{backend, backend.current_index()};
  // Goes through the name, so that an index too large for an integer gets the usual error.
  return Device{std::string{backend.name()} + ':' + py::str{index}.cast<std::string>()};
}

Device to_device(const py::handle& device) {
  if (device.is_none()) return short_call(current_device);
  if (py::isinstance<Device>(device)) return device.cast<Device>();
  if (py::isinstance<py::str>(device)) return Device{device.cast<std::string>()};
  if (PyIndex_Check(device.ptr()) != 0)
    return on_backend(short_call(current_device).backend(), device);
  if (py::hasattr(device, "type") && py::hasattr(device, "index")) {
    return on_backend(Device{py::str{device.attr("type")}.cast<std::string>()}.backend(),
                      device.attr("index"));
  }
  throw py::type_error{py::repr(device).cast<std::string>() +
                       " is not a device; give a Device, a name such as 'cuda:0', or an index"};
}

bool add_submodule(const char* name, void (*bind)(py::module_&)) {
  return submodules().emplace(name, bind).second;
}

}  // namespace streamgauge::python

// NOLINTNEXTLINE: pybind11's macro
PYBIND11_MODULE(_runtime, module) {
  using namespace streamgauge::python;
  module.doc() = "Streams and events on CUDA, on CPU threads and on plugins.";
  bind_exceptions(module);
  py::register_local_exception_translator(translate);
  py::module_::import("streamgauge").attr("_at_exit").attr("append")(py::cpp_function{shut_down});

  bind_devices(module);
  auto stream = bind_streams(module);
  bind_probe_work(module, stream);
  for (const auto& [name, bind] : submodules()) {
    auto submodule = module.def_submodule(name.c_str());
    bind(submodule);
    harden_classes(submodule);
  }
  harden_classes(module);
}
