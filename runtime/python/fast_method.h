// pybind11's dispatch costs more than a query, and PyTorch's streams and events do not pay that
// cost. So the common form of a frequently called method goes directly to C++. Calls with keywords,
// subclasses or wrong types fall back to the ordinary binding, which also supplies the docstring
// and the error messages.
#pragma once

#include <tuple>
#include <utility>

#include "bindings.h"

namespace streamgauge::python {

// Returns the C++ object if the Python object's type is exactly T's class, and otherwise null.
template <class T>
T* exact_instance(PyObject* object) {
  static const py::handle type = py::type::of<T>();
  if (py::type::handle_of(object).ptr() != type.ptr()) return nullptr;
  return static_cast<T*>(reinterpret_cast<py::detail::instance*>(object)->simple_value_holder[0]);
}

template <auto Function>
class FastMethod;

template <class Result, class Self, class... Arguments, Result (*Function)(Self&, Arguments&...)>
class FastMethod<Function> {
 public:
  // Installs Function as the fast path of the existing method with this name.
  static void install(const py::handle& type, const char* name) {
    ordinary = py::object{type.attr(name)}.release();
    static const auto doc = ordinary.attr("__doc__").cast<std::string>();
    static PyMethodDef method{name,
                              reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                              METH_FASTCALL | METH_KEYWORDS, doc.c_str()};
    type.attr(name) = py::reinterpret_steal<py::object>(
        PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &method));
  }

 private:
  static PyObject* call(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
    if (names == nullptr && count == sizeof...(Arguments)) {
      [[maybe_unused]] PyObject* const* next = given;
      const std::tuple objects{exact_instance<std::remove_const_t<Self>>(self),
                               exact_instance<std::remove_const_t<Arguments>>(*next++)...};
      if (std::apply([](auto*... object) { return (... && (object != nullptr)); }, objects)) {
        return std::apply(direct, objects);
      }
    }
    PyObject* const bound = PyMethod_New(ordinary.ptr(), self);
    PyObject* const result =
        bound == nullptr ? nullptr : PyObject_Vectorcall(bound, given, count, names);
    Py_XDECREF(bound);
    return result;
  }

  static PyObject* direct(Self* self, Arguments*... arguments) {
    try {
      if constexpr (std::is_void_v<Result>) {
        Function(*self, *arguments...);
        return Py_NewRef(Py_None);
      } else {
        return py::cast(Function(*self, *arguments...)).release().ptr();
      }
    } catch (const std::exception&) {
      py::detail::try_translate_exceptions();
      return nullptr;
    }
  }

  static inline py::handle ordinary;
};

}  // namespace streamgauge::python
