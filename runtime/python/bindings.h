// Declarations shared by the module's files. Device and Stream are bound directly, so any file can
// take and return them. An Error becomes the Python exception that matches its cause.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/typing.h>
#include <streamgauge/device.h>
#include <streamgauge/stream.h>

#include <optional>
#include <string>

#include "interpreter.h"

namespace streamgauge::python {

namespace py = pybind11;
using namespace py::literals;

// A Device, a device name, a torch.device, an index on the current back end, or None for the
// current device.
using DeviceLike = py::typing::Union<Device, std::string, int, py::none>;
Device to_device(const py::handle& device);
// An index of None or -1 is the back end's current device.
Device on_backend(Backend& backend, const py::handle& index);

inline Stream or_current(const std::optional<Stream>& stream) {
  return stream ? *stream : short_call([] { return current_stream(); });
}

// Calls the user's code. The caller must hold the GIL.
py::object call_back(const py::function& function, const auto&... arguments) {
  PyObject* const result = call_or_park(function.ptr(), py::make_tuple(arguments...).ptr());
  if (result == nullptr) throw py::error_already_set{};
  return py::reinterpret_steal<py::object>(result);
}

py::class_<Stream, Holder<Stream>> bind_streams(py::module_& module);
void bind_probe_work(py::module_& module, py::class_<Stream, Holder<Stream>>& stream);

bool add_submodule(const char* name, void (*bind)(py::module_&));

}  // namespace streamgauge::python

// Begins the body of a function that populates `streamgauge._runtime.NAME`. The function runs after
// the core types are bound. Use this macro inside namespace streamgauge::python.
// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-anonymous-namespace): the body follows the macro
#define STREAMGAUGE_SUBMODULE(name, module)                                         \
  static void bind_submodule(py::module_& module);                                  \
  [[maybe_unused]] static const bool added = add_submodule(#name, &bind_submodule); \
  static void bind_submodule(py::module_& module)
// NOLINTEND(bugprone-macro-parentheses, misc-use-anonymous-namespace)
